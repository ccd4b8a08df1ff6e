/*
 * scan_source_paths.c
 *		Paths that read a table's pages, on their own or to feed a grouper.
 */
#include "postgres.h"

#include <math.h>

#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "compat.h"
#include "scan_join.h"
#include "settings.h"

/* A row's way from the device into the executor, and fetching one again by its id. */
#define RETURN_ROW_NS 10.0
#define RETURN_VALUE_NS 10.0
#define RETURN_BYTE_NS 0.6
#define HANDED_BYTE_NS 0.8 /* more, from a helper on the CPU */
#define FETCH_ROW_NS 150.0
#define LEAST_ROW_NS 5.0

/* Starting, and the first round of blocks. */
#define CPU_FIRST_ROW_NS 2e5
#define GPU_FIRST_ROW_NS 2e6

/* On one core, picking the top rows of a batch. */
#define RANK_ROW_NS 25.0

static bool
needs_tuple_header(const RelOptInfo *rel, List *exprs)
{
	Bitmapset *columns = NULL;

	pull_varattnos((Node *) exprs, rel->relid, &columns);
	pull_varattnos((Node *) extract_actual_clauses(rel->baserestrictinfo, false), rel->relid,
				   &columns);
	for (int column = MaxCommandIdAttributeNumber; column <= MinTransactionIdAttributeNumber;
		 column++)
	{
		if (bms_is_member(column - FirstLowInvalidHeapAttributeNumber, columns))
			return true;
	}
	return false;
}

/* NULL if a source can read the relation for these expressions, or else why not. */
static const char *
unreadable(PlannerInfo *root, const RelOptInfo *rel, List *exprs)
{
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	Relation			 table;
	bool				 is_heap;

	if (entry->rtekind != RTE_RELATION ||
		(entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW))
		return "its input is not a table";
	if (root->rowMarks != NIL ||
		(root->parse->commandType != CMD_SELECT && root->parse->commandType != CMD_INSERT))
		return "the statement locks or changes the rows that it reads";
	if (entry->tablesample != NULL || !bms_is_empty(rel->lateral_relids))
		return "the table is sampled, or has lateral references";
	if (needs_tuple_header(rel, exprs))
		return "it reads xmin, xmax, cmin or cmax";

	table = table_open(entry->relid, NoLock);
	is_heap = table->rd_tableam == GetHeapamTableAmRoutine() && !IsCatalogRelation(table);
	table_close(table, NoLock);
	return is_heap ? NULL : "the table is a catalog, or not a heap";
}

static bool
judge_quals(GpucolCompiler *judge, List *restrictions)
{
	ListCell *cell;

	foreach(cell, extract_actual_clauses(restrictions, false))
	{
		if (!gpucol_add_filter(judge->builder, gpucol_compile(judge, lfirst(cell))))
			return false;
	}
	return true;
}

static bool
judge_targets(GpucolCompiler *judge, List *exprs)
{
	ListCell *cell;

	foreach(cell, exprs)
	{
		if (!IsA(lfirst(cell), Var) && !IsA(lfirst(cell), Const) &&
			!gpucol_add_output(judge->builder, gpucol_compile(judge, lfirst(cell))))
			return false;
	}
	return true;
}

static PathTarget *
make_target(PlannerInfo *root, List *exprs)
{
	PathTarget *target = create_empty_pathtarget();

	target->exprs = exprs;
	return set_pathtarget_cost_width(root, target);
}

static bool
is_only_relation(const PlannerInfo *root)
{
	return bms_membership(root->all_baserels) == BMS_SINGLETON;
}

/* Whether a query's result is just the rows of its one relation. */
static bool
returns_scanned_rows(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return query->setOperations == NULL && is_only_relation(root) && !query->hasAggs &&
		   query->groupClause == NIL && query->groupingSets == NIL && !root->hasHavingQual &&
		   query->distinctClause == NIL && !query->hasWindowFuncs && !query->hasTargetSRFs;
}

static Path *
feeding_append(PlannerInfo *root, RelOptInfo *rel, List *exprs, GpucolWork *work, const char **why)
{
	List	   *children = NIL;
	AppendPath *append;
	ListCell   *cell;

	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);
		RelOptInfo	  *child = root->simple_rel_array[link->child_relid];
		Path		  *path;

		if (link->parent_relid != rel->relid || child == NULL || IS_DUMMY_REL(child))
			continue;
		path = gpucol_feeding_path(root, child,
								   (List *) adjust_appendrel_attrs(root, (Node *) exprs, 1, &link),
								   work, why);
		if (path == NULL)
			return NULL;
		children = IsA(path, AppendPath) ? list_concat(children, ((AppendPath *) path)->subpaths) :
										   lappend(children, path);
	}
	append = create_append_path(root, rel, children, NIL, NIL, NULL, 0, false, -1);
	append->path.pathtarget = make_target(root, exprs);
	return &append->path;
}

static Path *
feeding_subquery(PlannerInfo *root, RelOptInfo *rel, List *exprs, GpucolWork *work,
				 const char **why)
{
	PlannerInfo *inner = rel->subroot;
	Path		*path;

	if (inner == NULL || !returns_scanned_rows(inner) || inner->parse->sortClause != NIL ||
		inner->parse->limitCount != NULL || inner->parse->limitOffset != NULL ||
		!bms_is_empty(rel->lateral_relids))
	{
		*why = "a subquery or view does more than filter one table";
		return NULL;
	}
	path =
		gpucol_feeding_path(inner, find_base_rel(inner, bms_singleton_member(inner->all_baserels)),
							get_tlist_exprs(inner->processed_tlist, true), work, why);
	if (path == NULL)
		return NULL;
	path = &gpucol_create_subqueryscan_path(root, rel, path)->path;
	path->pathtarget = make_target(root, exprs);
	return path;
}

Path *
gpucol_feeding_path(PlannerInfo *root, RelOptInfo *rel, List *exprs, GpucolWork *work,
					const char **why)
{
	GpucolCompiler judge = gpucol_judge();
	CustomPath	  *path;

	check_stack_depth();
	if (rel->reloptkind == RELOPT_JOINREL)
		return gpucol_feeding_join(root, rel, exprs, work, why);
	if (!IS_SIMPLE_REL(rel) || IS_DUMMY_REL(rel))
	{
		*why = "its input is not one table";
		return NULL;
	}
	if (planner_rt_fetch(rel->relid, root)->inh)
		return feeding_append(root, rel, exprs, work, why);
	if (!judge_quals(&judge, rel->baserestrictinfo) || !judge_targets(&judge, exprs))
	{
		*why = gpucol_refusal_text(root, &judge);
		return NULL;
	}
	if (rel->rtekind == RTE_SUBQUERY)
		return feeding_subquery(root, rel, exprs, work, why);
	*why = unreadable(root, rel, exprs);
	if (*why != NULL)
		return NULL;

	gpucol_add_table_work(work, root, rel, rel->baserestrictinfo, exprs, &judge);
	path = gpucol_make_path(
		rel, make_target(root, exprs),
		list_make5(makeInteger(GPUCOL_ON_CPU), makeInteger(true), NIL, NIL, makeInteger(false)));
	return &path->path;
}

/* Expressions of the query's one relation, in terms of a partition of it. */
static List *
translate(PlannerInfo *root, Index relid, List *exprs)
{
	AppendRelInfo *link = root->append_rel_array != NULL ? root->append_rel_array[relid] : NULL;

	if (link == NULL)
		return exprs;
	return (List *) adjust_appendrel_attrs(
		root, (Node *) translate(root, link->parent_relid, exprs), 1, &link);
}

/* The quals that run before any that the device cannot take. */
static List *
leading_quals(PlannerInfo *root, GpucolCompiler *judge, const RelOptInfo *rel)
{
	List	 *taken = NIL;
	ListCell *cell;

	foreach(cell, gpucol_in_execution_order(root, rel->baserestrictinfo))
	{
		RestrictInfo *qual = lfirst(cell);

		if (!judge_quals(judge, list_make1(qual)))
			break;
		if (!qual->pseudoconstant)
			taken = lappend(taken, qual);
	}
	return taken;
}

/* Rows that tie with the last of the top ones come back too, and the commonest values may be theirs. */
static Selectivity
share_of_ties(PlannerInfo *root, const CustomPath *path)
{
	const List *top = gpucol_private(path, TOP);
	Selectivity tied = 1; /* on the keys so far */
	Selectivity at_null = 0;

	for (int i = 0; GPUCOL_TOP_OPTIONS_AT + i < list_length(top); i++)
	{
		Node	   *key = list_nth(gpucol_private(path, TOP_EXPRS), GPUCOL_TOP_KEYS_AT + i);
		Selectivity commonest;
		Selectivity bucket;

		/* Later keys do not part the rows that tie at a NULL. */
		if ((list_nth_int(top, GPUCOL_TOP_OPTIONS_AT + i) & GPUCOL_RANK_NULLS_FIRST) != 0)
			at_null = fmax(at_null, tied * nulltestsel(root, IS_NULL, key, 0, JOIN_INNER, NULL));
		estimate_hash_bucket_stats(root, key, 1, &commonest, &bucket);
		tied *= commonest;
	}
	return fmax(linitial_int(top) ? tied : 0, at_null);
}

/* saved_ns is the rival's time for a returned row that its cost leaves out. */
static void
cost_source(PlannerInfo *root, CustomPath *path, List *quals, const GpucolCompiler *judge,
			const Path *rival, double saved_ns)
{
	RelOptInfo *rel = path->path.parent;
	bool		all_quals =
		list_length(quals) >= list_length(extract_actual_clauses(rel->baserestrictinfo, false));
	double		byte_ns = RETURN_BYTE_NS;
	double		row_ns;
	double		returned;
	GpucolWork	work = {};
	GpucolPlace place;
	Cost		total;

	gpucol_add_table_work(&work, root, rel, quals, rel->reltarget->exprs, judge);
	if (gpucol_private(path, TOP) != NIL)
		work.kernel_ns += rel->rows * RANK_ROW_NS;
	total = gpucol_cost_work(&work, rival, &place);
	if (place == GPUCOL_ON_CPU && work.cpu_helpers > 0)
		byte_ns += HANDED_BYTE_NS;
	row_ns = all_quals ? RETURN_ROW_NS + list_length(rel->reltarget->exprs) * RETURN_VALUE_NS +
							 rel->reltarget->width * byte_ns :
						 FETCH_ROW_NS;

	/* Each batch has top rows of its own. */
	if (gpucol_private(path, TOP) != NIL)
		path->path.rows = clamp_row_est(Min(
			rel->rows, path->path.rows * ceil((rel->pages + 1.0) / gpucol_pages_per_batch(place)) +
						   rel->rows * share_of_ties(root, path)));
	returned = all_quals ? path->path.rows :
						   rel->tuples * clauselist_selectivity(root, quals, 0, JOIN_INNER, NULL);

	/* Only a serial rival computes its values in the process that returns them. */
	if (!IsA(rival, GatherPath))
		row_ns =
			Max(row_ns - saved_ns, LEAST_ROW_NS) * gpucol_charged_share(rival, work.slow_call_ns);
	total += gpucol_cost_of_ns(returned * row_ns);
	if (!all_quals)
		total += returned * rel->baserestrictcost.per_tuple;

	linitial(path->custom_private) = makeInteger(place);
	path->path.total_cost = total;
	path->path.startup_cost =
		gpucol_private(path, TOP) != NIL ?
			total :
			Min(total,
				gpucol_cost_of_ns(place == GPUCOL_ON_GPU ? GPU_FIRST_ROW_NS : CPU_FIRST_ROW_NS));
}

/* A forced device stands in for the sequential scan, but leaves a better index scan alone. */
static void
replace_sequential_scan(RelOptInfo *rel, CustomPath *path)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *old = lfirst(cell);

		if (old->pathtype != T_SeqScan || old->param_info != NULL)
			continue;
		path->path.startup_cost = old->startup_cost;
		path->path.total_cost = old->total_cost;
		gpucol_inherit_disabled(&path->path, old);
		lfirst(cell) = path;
		rel->partial_pathlist = NIL;
		return;
	}
}

/* One core's time for a row of these expressions, or 0 if the device cannot do them. */
static double
projection_ns(List *exprs)
{
	GpucolCompiler judge = gpucol_judge();

	return judge_targets(&judge, exprs) ? gpucol_judged_ns(&judge, 1) : 0;
}

/* The planner has yet to put a Gather over the table's partial paths. */
static const Path *
best_scan(PlannerInfo *root, RelOptInfo *rel)
{
	const Path *serial = gpucol_rival(rel);
	const Path *parallel = rel->partial_pathlist == NIL ?
							   serial :
							   &create_gather_path(root, rel, linitial(rel->partial_pathlist),
												   rel->reltarget, NULL, NULL)
									->path;

	return parallel->total_cost < serial->total_cost ? parallel : serial;
}

static void
offer_source(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *quals,
			 const GpucolCompiler *judge)
{
	const Path *rival = best_scan(root, rel);

	if (gpucol_private(path, TOP) == NIL)
		path->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
	cost_source(root, path, quals, judge, rival, 0);
	if (gpucol_device_setting != GPUCOL_DEVICE_AUTO)
		replace_sequential_scan(rel, path);
	else
		gpucol_offer_path(root, path, rival, "the scan");
}

/* NULL, or why the device would have nothing to do. */
static const char *
try_source(PlannerInfo *root, RelOptInfo *rel)
{
	List *targets = returns_scanned_rows(root) ?
						translate(root, rel->relid, get_tlist_exprs(root->processed_tlist, true)) :
						NIL;
	GpucolCompiler judge = gpucol_judge();
	List		  *quals = leading_quals(root, &judge, rel);
	List		  *top_exprs = NIL;
	List		  *top = NIL;
	double		   top_rows = rel->rows;
	CustomPath	  *path;

	if (quals != NIL && judge.refusal != NULL)
		gpucol_note_refusal(root, rel, "a condition in the scan",
							gpucol_refusal_text(root, &judge));
	if (judge.refusal == NULL && targets != NIL && judge_targets(&judge, targets))
		top = gpucol_find_top(root, &top_exprs, &top_rows);
	top_exprs = translate(root, rel->relid, top_exprs);
	if (top != NIL && !gpucol_compiles(list_nth(top_exprs, GPUCOL_TOP_KEYS_AT)))
		top = top_exprs = NIL;
	if (quals == NIL && top == NIL &&
		!(gpucol_device_setting != GPUCOL_DEVICE_AUTO && projection_ns(targets) > 0))
	{
		if (judge.refusal != NULL)
			return gpucol_refusal_text(root, &judge);
		return targets != NIL ? "every row would pass through the executor" : NULL;
	}

	path = gpucol_make_path(rel, rel->reltarget,
							list_make5(NULL, makeInteger(false), top, top_exprs,
									   makeInteger(root->tuple_fraction > 0)));
	path->path.rows = top != NIL ? Min(top_rows, rel->rows) : rel->rows;
	offer_source(root, rel, path, quals, &judge);
	return NULL;
}

void
gpucol_add_source_path(PlannerInfo *root, RelOptInfo *rel)
{
	const char *why = unreadable(root, rel, rel->reltarget->exprs);

	if (why == NULL)
		why = try_source(root, rel);
	if (why != NULL)
		gpucol_note_refusal(root, rel, "the scan", why);
}

void
gpucol_add_projecting_path(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *output)
{
	const Query	  *query = root->parse;
	const Path	  *rival = gpucol_rival(output);
	List		  *targets = rival->pathtarget->exprs;
	GpucolCompiler judge = gpucol_judge();
	double		   charged_ns = rival->pathtarget->cost.per_tuple / gpucol_cost_of_ns(1);
	double		   projecting_ns;
	CustomPath	  *path;

	if (query->commandType != CMD_SELECT || query->sortClause != NIL || limit_needed(root->parse) ||
		!returns_scanned_rows(root) || planner_rt_fetch(rel->relid, root)->inh ||
		unreadable(root, rel, targets) != NULL)
		return;
	projecting_ns = projection_ns(targets);
	if (projecting_ns == 0 || !judge_quals(&judge, rel->baserestrictinfo) ||
		!judge_targets(&judge, targets))
		return;

	path = gpucol_make_path(
		rel, rival->pathtarget,
		list_make5(NULL, makeInteger(false), NIL, NIL, makeInteger(root->tuple_fraction > 0)));
	path->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
	path->path.rows = rel->rows;
	cost_source(root, path, list_copy(rel->baserestrictinfo), &judge, rival,
				Max(projecting_ns - charged_ns, 0));

	/* On the CPU, a Gather's workers compute while its rows are consumed, which helpers do not. */
	if (intVal(gpucol_private(path, PLACE)) == GPUCOL_ON_GPU || !IsA(rival, GatherPath))
		add_path(output, &path->path);
}
