/*
 * scan_join_cost.c
 *		Charge a join for the parallel workers that a GpucolScan under it rules out.
 *
 * The planner charges a parallel scan for every page, though its workers share
 * them.  So a quick scan of one side could seem worth reading the other alone.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/pathnode.h"

#include "scan_planner.h"

static bool
has_source(const Path *path)
{
	ListCell *cell;

	check_stack_depth();
	if (path->parallel_safe)
		return false;
	switch (nodeTag(path))
	{
		case T_CustomPath:
			return ((const CustomPath *) path)->methods == &gpucol_path_methods;
		case T_MaterialPath:
			return has_source(((const MaterialPath *) path)->subpath);
		case T_UniquePath:
			return has_source(((const UniquePath *) path)->subpath);
		case T_NestPath:
		case T_MergePath:
		case T_HashPath:
			return has_source(((const JoinPath *) path)->outerjoinpath) ||
				   has_source(((const JoinPath *) path)->innerjoinpath);
		case T_AppendPath:
			foreach(cell, ((const AppendPath *) path)->subpaths)
			{
				if (has_source(lfirst(cell)))
					return true;
			}
			return false;
		default:
			return false;
	}
}

/* What workers would save on a path, beyond what the planner thinks. */
static Cost
uncredited_saving(const Path *serial)
{
	const Path *parallel;

	if (!serial->parallel_safe || serial->param_info != NULL ||
		serial->parent->partial_pathlist == NIL)
		return 0;
	parallel = linitial(serial->parent->partial_pathlist);
	if (parallel->total_cost >= serial->total_cost)
		return 0;
	return Max(parallel->total_cost - serial->total_cost / (parallel->parallel_workers + 1), 0);
}

static int
compare_costs(const ListCell *a, const ListCell *b)
{
	return compare_path_costs(lfirst(a), lfirst(b), TOTAL_COST);
}

void
gpucol_charge_serial_joins(RelOptInfo *join, const RelOptInfo *outer, const RelOptInfo *inner,
						   JoinType type)
{
	JoinType  made = type == JOIN_UNIQUE_OUTER || type == JOIN_UNIQUE_INNER ? JOIN_INNER : type;
	bool	  charged = false;
	ListCell *cell;

	foreach(cell, join->pathlist)
	{
		JoinPath *path = lfirst(cell);

		/* Joins of other sides or types have been charged already. */
		if (!(IsA(path, NestPath) || IsA(path, MergePath) || IsA(path, HashPath)) ||
			path->outerjoinpath->parent != outer || path->innerjoinpath->parent != inner ||
			path->jointype != made || !has_source(&path->path))
			continue;
		path->path.total_cost +=
			uncredited_saving(path->outerjoinpath) + uncredited_saving(path->innerjoinpath);
		charged = true;
	}
	if (charged)
		list_sort(join->pathlist, compare_costs);
}
