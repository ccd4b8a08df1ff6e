/*
 * scan_plan.c
 *		GpucolScan's hooks into the planner, and the plans made from its paths.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "compat.h"
#include "scan_planner.h"
#include "settings.h"

static set_rel_pathlist_hook_type	next_scan_hook;
static set_join_pathlist_hook_type	next_join_hook;
static create_upper_paths_hook_type next_upper_hook;

static Node *
create_state(CustomScan *plan)
{
	return plan->scan.scanrelid > 0 ? gpucol_create_source_state(plan) :
									  gpucol_create_grouper_state(plan);
}

static const CustomScanMethods plan_methods = {.CustomName = GPUCOL_SCAN_NAME,
											   .CreateCustomScanState = create_state};

static bool
find_params(Node *node, void *context)
{
	List **params = context;

	if (node != NULL && IsA(node, Param))
	{
		Param *marker = copyObject((Param *) node);

		/* Or a key that is just this parameter would be put in its place. */
		marker->paramtype = VOIDOID;
		*params = lappend(*params, marker);
	}
	return expression_tree_walker(node, find_params, context);
}

static Plan *
create_plan_node(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
				 List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	List	   *outputs;

	plan->methods = &plan_methods;
	plan->flags = path->flags;
	plan->scan.plan.targetlist = targets;
	plan->custom_exprs = list_copy(gpucol_private(path, TOP_EXPRS));
	plan->custom_private = list_truncate(list_copy(path->custom_private), GPUCOL_PRIVATE_OUTPUTS);
	lfirst(list_nth_cell(plan->custom_private, GPUCOL_PRIVATE_TOP_EXPRS)) = NIL;
	if (children == NIL)
	{
		plan->scan.scanrelid = rel->relid;
		plan->scan.plan.qual = extract_actual_clauses(clauses, false);
		return &plan->scan.plan;
	}

	outputs = gpucol_private(path, OUTPUTS);
	outerPlan(plan) = linitial(children);
	plan->scan.plan.qual = gpucol_in_execution_order(root, gpucol_private(path, HAVING));
	for (int i = 0; i < list_length(outputs); i++)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist, makeTargetEntry(copyObject(list_nth(outputs, i)),
															 (AttrNumber) (i + 1), NULL, false));

	/* The planner looks for the parameters that force a rescan here, and not in custom_scan_tlist. */
	(void) find_params((Node *) outputs, &plan->custom_exprs);
	return &plan->scan.plan;
}

const CustomPathMethods gpucol_path_methods = {.CustomName = GPUCOL_SCAN_NAME,
											   .PlanCustomPath = create_plan_node};

CustomPath *
gpucol_make_path(RelOptInfo *rel, PathTarget *target, List *private_items)
{
	CustomPath *path = makeNode(CustomPath);

	/* It is not parallel safe, because it launches workers of its own. */
	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = target;
	path->path.rows = 1;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_private = private_items;
	path->methods = &gpucol_path_methods;
	return path;
}

Path *
gpucol_rival(const RelOptInfo *rel)
{
	ListCell *cell;

	/* The list is in order of cost. */
	foreach(cell, rel->pathlist)
	{
		if (((Path *) lfirst(cell))->param_info == NULL)
			return lfirst(cell);
	}
	return NULL;
}

void
gpucol_offer_path(PlannerInfo *root, CustomPath *path, const Path *rival, const char *part)
{
	if (path->path.total_cost < rival->total_cost)
		add_path(path->path.parent, &path->path);
	else
		gpucol_note_refusal(root, path->path.parent, part,
							psprintf("it would cost %.0f, and PostgreSQL's own plan costs %.0f",
									 path->path.total_cost, rival->total_cost));
}

/* What the rows that are wanted cost: under a LIMIT, a path in the right order stops early. */
static Cost
cost_of_wanted_rows(const PlannerInfo *root, const RelOptInfo *rel, const Path *rival)
{
	double		fraction = root->limit_tuples / rel->rows;
	const Path *early;

	if (root->limit_tuples <= 0 || !bms_equal(rel->relids, root->all_baserels))
		return rival->total_cost;
	early = get_cheapest_fractional_path_for_pathkeys(rel->pathlist, root->query_pathkeys, NULL,
													  fraction);
	if (early == NULL || fraction >= 1)
		return rival->total_cost;
	return early->startup_cost + fraction * (early->total_cost - early->startup_cost);
}

/* This is all that a point lookup or a small table pays. */
static bool
worth_planning(PlannerInfo *root, RelOptInfo *input, RelOptInfo *rel, const char *part)
{
	const Path *rival = gpucol_enable_scan ? gpucol_rival(rel) : NULL;
	const char *why = NULL;

	if (!gpucol_enable_scan)
		why = "gpucol.enable_scan is off";
	else if (rival == NULL || IS_DUMMY_REL(rel))
		return false;
	else if (gpucol_device_setting == GPUCOL_DEVICE_AUTO &&
			 !gpucol_outlasts_start(root, input, cost_of_wanted_rows(root, rel, rival)))
		why = "PostgreSQL's own plan costs less than starting would";
	else if (gpucol_sees_storage(root))
		why = "pg_column_size needs values as they are stored";
	if (why != NULL)
		gpucol_note_refusal(root, rel, part, why);
	return why == NULL;
}

/* A forced device has been given its scan already. */
static bool
worth_projecting(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output)
{
	const Path *rival = gpucol_rival(output);

	return gpucol_enable_scan && gpucol_device_setting == GPUCOL_DEVICE_AUTO &&
		   IS_SIMPLE_REL(input) && !IS_DUMMY_REL(input) && rival != NULL &&
		   gpucol_outlasts_start(root, input, rival->total_cost) && !gpucol_sees_storage(root);
}

static void
scan_hook(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	if (next_scan_hook != NULL)
		next_scan_hook(root, rel, index, entry);
	if (entry->rtekind == RTE_RELATION && !entry->inh && worth_planning(root, rel, rel, "the scan"))
		gpucol_add_source_path(root, rel);
}

static void
join_hook(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner, JoinType type,
		  JoinPathExtraData *extra)
{
	if (next_join_hook != NULL)
		next_join_hook(root, join, outer, inner, type, extra);
	if (gpucol_device_setting == GPUCOL_DEVICE_AUTO && join->partial_pathlist != NIL)
		gpucol_charge_serial_joins(join, outer, inner, type);
}

static void
upper_hook(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
		   void *extra)
{
	if (next_upper_hook != NULL)
		next_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL)
		gpucol_report_refusals(root);
	if (input == NULL || output->reloptkind != RELOPT_UPPER_REL || IS_UPPER_REL(input))
		return;
	if (stage == UPPERREL_GROUP_AGG && worth_planning(root, input, output, "the grouping"))
		gpucol_add_grouper_path(root, input, output, false,
								(List *) ((GroupPathExtraData *) extra)->havingQual);
	else if (stage == UPPERREL_DISTINCT && worth_planning(root, input, output, "the grouping"))
		gpucol_add_grouper_path(root, input, output, true, NIL);
	else if (stage == UPPERREL_FINAL && worth_projecting(root, input, output))
		gpucol_add_projecting_path(root, input, output);
}

void
gpucol_install_scan(void)
{
	RegisterCustomScanMethods(&plan_methods);
	next_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = scan_hook;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = join_hook;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = upper_hook;
}
