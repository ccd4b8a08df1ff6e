/*
 * scan_grouper_cost.c
 *		How many groups a grouper will have, and what they cost.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "compat.h"
#include "datum.h"
#include "scan_planner.h"
#include "scan_spill.h"

/* On one core, for each row. */
#define PROBE_NS 12.0
#define KEY_NS 8.0
#define ACCUMULATOR_NS 3.0
#define SET_NS 50.0
#define BATCH_VALUE_NS 12.0

/* In the backend, for each group or member of a set. */
#define ABSORB_NS 40.0
#define SPILL_NS 160.0
#define MERGE_NS 700.0

/* For a row with a value that the accumulators cannot hold. */
#define LEFTOVER_NS 1200.0

/* A rough size of a group in the engine's tables. */
#define GROUP_BYTES 64

/* The planner takes f(column) to have as many values as the column; people group by it because it has few. */
#define COMPUTED_KEY_EXPONENT 0.6
#define FEW_GROUPS 1000

typedef struct NumericUse
{
	PlannerInfo *root;
	GpucolUse	 use;
} NumericUse;

/* The statistics' middle value stands for the column. */
static bool
column_is_unfit(const NumericUse *numeric, Node *column)
{
	VariableStatData facts;
	AttStatsSlot	 sample;
	bool			 unfit = false;

	examine_variable(numeric->root, column, 0, &facts);
	if (HeapTupleIsValid(facts.statsTuple) && facts.acl_ok &&
		(get_attstatsslot(&sample, facts.statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						  ATTSTATSSLOT_VALUES) ||
		 get_attstatsslot(&sample, facts.statsTuple, STATISTIC_KIND_MCV, InvalidOid,
						  ATTSTATSSLOT_VALUES)))
	{
		GpucolValue value = gpucol_from_datum(NUMERICOID, sample.values[sample.nvalues / 2], false);

		unfit = value.state != GPUCOL_VALID || !gpucol_can_use(numeric->use, GPUCOL_DECIMAL, value);
		free_attstatsslot(&sample);
	}
	ReleaseVariableStats(facts);
	return unfit;
}

static bool
is_unfit(Node *node, void *context)
{
	const NumericUse *numeric = context;
	Oid				  function = node == NULL		 ? InvalidOid :
								 IsA(node, OpExpr)	 ? get_opcode(((OpExpr *) node)->opno) :
								 IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid :
													   InvalidOid;

	if (node == NULL || function == F_ROUND_NUMERIC_INT4 || function == F_ROUND_NUMERIC)
		return false;
	if (IsA(node, Var))
		return getBaseType(exprType(node)) == NUMERICOID && column_is_unfit(numeric, node);

	/* A quotient has at least 16 digits. */
	return (function == F_NUMERIC_DIV && numeric->use == GPUCOL_USE_ORDER) ||
		   expression_tree_walker(node, is_unfit, context);
}

/* Whether most rows seem to have a numeric that the accumulators cannot hold. */
static bool
expects_leftovers(PlannerInfo *root, const GpucolGroupSpec *spec)
{
	for (int i = 0; i < list_length(spec->inputs); i++)
	{
		NumericUse numeric = {root, list_nth_int(spec->uses, i)};

		if (list_nth_oid(spec->input_types, i) == NUMERICOID && numeric.use != GPUCOL_USE_ANY &&
			is_unfit(list_nth(spec->inputs, i), &numeric))
			return true;
	}
	return false;
}

/* A computed string may well have as many values as its column, which is what matters when cautious. */
static double
estimate_groups(const GpucolGrouper *grouper, List *keys, bool cautious)
{
	double	  rows = clamp_row_est(grouper->input->cheapest_total_path->rows);
	List	 *columns = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		if (IsA(strip_implicit_coercions(lfirst(cell)), Var) ||
			(cautious && type_is_collatable(exprType(lfirst(cell)))))
			columns = lappend(columns, lfirst(cell));
	}
	return clamp_row_est(Min(estimate_num_groups(grouper->root, keys, rows, NULL, NULL),
							 estimate_num_groups(grouper->root, columns, rows, NULL, NULL) *
								 Max(pow(rows, COMPUTED_KEY_EXPONENT), FEW_GROUPS)));
}

/* The groups and the members of all of their sets. */
static double
add_members(const GpucolGrouper *grouper, double groups)
{
	const GpucolGroupSpec *spec = grouper->spec;
	double				   rows = grouper->input->cheapest_total_path->rows;
	double				   members = 0;

	for (uint32 i = 0; i < spec->grouping.nsets; i++)
	{
		GpucolSet set = spec->grouping.sets[i];
		List	 *argument =
			list_make1(list_nth(spec->inputs, (int) spec->grouping.nkeys + set.argument));

		members += set.kind == GPUCOL_SET_PERCENTILE ?
					   rows :
					   Min(rows, groups * estimate_groups(grouper, argument, true));
	}
	return groups + members;
}

/* On the CPU: the leader's time for its helpers' groups, and for those that do not fit in memory. */
static void
add_merging(const GpucolGrouper *grouper, double cautious_entries, GpucolWork *work)
{
	const GpucolGroupSpec *spec = grouper->spec;
	double				   rows = grouper->input->cheapest_total_path->rows;
	double				   fitting = (double) get_hash_memory_limit() / GROUP_BYTES;

	/* A wrong guess costs little more than PostgreSQL's own plan if the groups can spill, and much more if not. */
	bool   spills = gpucol_can_spill(spec, grouper->finer);
	double entries = spills ? add_members(grouper, estimate_groups(grouper, grouper->keys, false)) :
							  cautious_entries;
	double overflow = rows * Max(1 - fitting / entries, 0) * Max(spec->grouping.nsets, 1);

	work->cpu_only_ns = overflow > 0 ? overflow * (spills ? SPILL_NS : MERGE_NS) :
									   Min(entries * work->cpu_helpers, rows) * ABSORB_NS;
	work->rival_only_ns = overflow * SPILL_NS;
}

/* A key that PostgreSQL computes from a bare column, as by to_char, is likely to join the device's groups. */
static bool
expects_equal_keys(const GpucolGrouper *grouper)
{
	List	 *parts = list_difference(grouper->keys, grouper->query_keys);
	ListCell *cell;

	foreach(cell, parts)
	{
		if (IsA(strip_implicit_coercions(lfirst(cell)), Var))
			return true;
	}
	return false;
}

/* What the backend sorts.  Finished sets cannot be joined, so their groups come again, each with a member at least. */
static double
merged_rows(const GpucolGrouper *grouper, double groups, double entries)
{
	uint32 nsets = grouper->spec->grouping.nsets;

	if (grouper->spec->needs_merge)
		return entries;
	if (!grouper->finer)
		return 0;
	return nsets > 0 && expects_equal_keys(grouper) ? groups * (2 + nsets) : groups;
}

double
gpucol_estimate_groups(const GpucolGrouper *grouper, List *keys)
{
	return estimate_groups(grouper, keys, false);
}

GpucolPlace
gpucol_cost_grouper(const GpucolGrouper *grouper, const Path *rival, Path *path)
{
	const GpucolGrouping *spec = &grouper->spec->grouping;
	double				  rows = grouper->input->cheapest_total_path->rows;
	double				  groups = estimate_groups(grouper, grouper->keys, true);
	double				  entries = add_members(grouper, groups);
	GpucolWork			  work = grouper->work;
	GpucolPlace			  place;
	QualCost			  inputs;

	work.kernel_ns += rows * ((spec->nkeys > 0 ? PROBE_NS : 0) + spec->nkeys * KEY_NS +
							  spec->naccumulators * ACCUMULATOR_NS + spec->nsets * SET_NS);
	work.backend_ns = merged_rows(grouper, groups, entries) * MERGE_NS;
	if (expects_leftovers(grouper->root, grouper->spec))
		work.backend_ns += rows * LEFTOVER_NS;
	add_merging(grouper, entries, &work);
	path->startup_cost = gpucol_cost_work(&work, rival, &place);
	path->startup_cost += grouper->child->total_cost;
	gpucol_inherit_disabled(path, grouper->child);
	if (!grouper->feeds)
	{
		cost_qual_eval(&inputs,
					   list_difference(grouper->spec->inputs, grouper->child->pathtarget->exprs),
					   grouper->root);
		path->startup_cost +=
			rows * inputs.per_tuple +
			gpucol_cost_of_ns(rows * list_length(grouper->spec->inputs) * BATCH_VALUE_NS);
	}

	path->total_cost =
		path->startup_cost + path->rows * (path->pathtarget->cost.per_tuple + cpu_tuple_cost);
	return place;
}
