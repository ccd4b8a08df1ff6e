/*
 * scan_program.c
 *		Compile GpucolScan's programs, anew for each execution.
 *
 * PostgreSQL computes every column of a node for each row that passes its
 * quals, used or not.  So each is required here too, or an error could be lost.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "datum.h"
#include "passes.h"
#include "scan_join.h"

/* Beyond it, sorting all rows costs little more than picking some. */
#define MAX_TOP_ROWS 10000000

/* The layout that kernels/pass_page.h assumes. */
#ifdef WORDS_BIGENDIAN
#error "gpucol reads little-endian pages"
#endif
static_assert(BLCKSZ == GPUCOL_PAGE_SIZE && MAXIMUM_ALIGNOF == 8 &&
				  SizeOfPageHeaderData == GPUCOL_PAGE_HEADER_SIZE &&
				  offsetof(PageHeaderData, pd_lower) == GPUCOL_PAGE_LOWER_AT &&
				  LP_NORMAL == GPUCOL_LINE_POINTER_NORMAL,
			  "unexpected page layout");
static_assert(offsetof(HeapTupleHeaderData, t_infomask2) == GPUCOL_TUPLE_INFOMASK2_AT &&
				  offsetof(HeapTupleHeaderData, t_infomask) == GPUCOL_TUPLE_INFOMASK_AT &&
				  offsetof(HeapTupleHeaderData, t_hoff) == GPUCOL_TUPLE_DATA_OFFSET_AT &&
				  offsetof(HeapTupleHeaderData, t_bits) == GPUCOL_TUPLE_NULLS_AT &&
				  HEAP_HASNULL == GPUCOL_TUPLE_HAS_NULLS &&
				  HEAP_NATTS_MASK == GPUCOL_TUPLE_ATTRIBUTES_MASK &&
				  VARHDRSZ_EXTERNAL + sizeof(varatt_external) == GPUCOL_TOAST_POINTER_SIZE,
			  "unexpected tuple layout");

/* A column added with a default has it only in the tuples written since. */
static int
apply_default(GpucolBuilder *builder, TupleDesc row, int index, int column)
{
	GpucolType type = gpucol_column_type(builder, column);
	bool	   isnull;
	Datum	   datum = getmissingattr(row, index + 1, &isnull);

	if (isnull || column == GPUCOL_NO_COLUMN)
		return column;
	return gpucol_add_call(
		builder, type == GPUCOL_BYTES ? GPUCOL_OP_OR_DEFAULT_BYTES : GPUCOL_OP_OR_DEFAULT, type,
		index, column, gpucol_add_input(builder, GPUCOL_INT2, GPUCOL_ATTRIBUTE_COUNT),
		gpucol_add_constant(
			builder, type,
			gpucol_from_datum(getBaseType(TupleDescAttr(row, index)->atttypid), datum, false)));
}

static int
resolve_attribute(GpucolCompiler *compiler, Expr *leaf)
{
	const Var *var = (const Var *) leaf;

	if (!IsA(leaf, Var) || var->varattno <= 0)
		return GPUCOL_NO_COLUMN;
	return apply_default(
		compiler->builder, compiler->resolve_arg, var->varattno - 1,
		gpucol_compile_attribute(compiler, getBaseType(var->vartype), var->varattno - 1));
}

static GpucolCompiler
table_compiler(Relation relation, PlanState *parent)
{
	TupleDesc	   row = RelationGetDescr(relation);
	GpucolCompiler compiler = {.builder = gpucol_builder_create(),
							   .resolve = resolve_attribute,
							   .resolve_arg = row,
							   .parent = parent};

	for (int i = 0; i < row->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(row, i);

		gpucol_add_attribute(
			compiler.builder,
			(GpucolAttribute){attribute->attlen, att_align_nominal(1, attribute->attalign)});
	}
	(void) gpucol_add_row_id(compiler.builder);
	return compiler;
}

/*
 * Whether a policy or a security barrier may keep some of a source's rows from
 * the user.  Skipping batches by their bounds would then give those away,
 * through the counts in EXPLAIN and gpucol.stats.  A plan no longer says which
 * view or parent a table came from, so any in the statement counts.
 */
static bool
may_hide_rows(const ScanState *source)
{
	Oid		  relid = RelationGetRelid(source->ss_currentRelation);
	ListCell *cell;

	foreach(cell, source->ps.state->es_range_table)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_RELATION && (entry->relid == relid || entry->inh) &&
			check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
			return true;
		if (entry->security_barrier &&
			pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
			return true;
	}
	return false;
}

/* How many of the quals, from the first, the device takes. */
static int
compile_quals(GpucolCompiler *compiler, List *quals)
{
	int taken = 0;

	while (taken < list_length(quals) &&
		   gpucol_add_filter(compiler->builder, gpucol_compile(compiler, list_nth(quals, taken))))
		taken++;
	return taken;
}

static bool
require_targets(GpucolCompiler *compiler, List *targets)
{
	ListCell *cell;

	foreach(cell, targets)
	{
		Expr *expr = lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(expr, Var) && !IsA(expr, Const) &&
			!gpucol_add_require(compiler->builder, gpucol_compile(compiler, expr)))
			return false;
	}
	return true;
}

/* The Limit node above has computed and checked these already. */
static int64
evaluate_bound(const GpucolCompiler *compiler, Expr *expr, int64 if_null)
{
	bool  isnull = !IsA(expr, Const) || ((Const *) expr)->constisnull;
	Datum value = isnull ? 0 : ((Const *) expr)->constvalue;

	/* A bound that is also a group key has become a reference to that key. */
	if (contain_var_clause((Node *) expr))
		return MAX_TOP_ROWS + 1;
	if (!IsA(expr, Const) && compiler->parent != NULL)
		value = ExecEvalExpr(ExecInitExpr(expr, NULL), compiler->parent->ps_ExprContext, &isnull);
	return isnull ? if_null : Min(DatumGetInt64(value), MAX_TOP_ROWS + 1);
}

/* Of as many sort keys, from the first, as compile. */
static List *
compile_ranks(GpucolCompiler *compiler, const List *options, const List *exprs)
{
	List	 *ranks = NIL;
	ListCell *cell;

	for_each_from(cell, options, GPUCOL_TOP_OPTIONS_AT)
	{
		int key =
			gpucol_compile(compiler, list_nth(exprs, GPUCOL_TOP_KEYS_AT + list_length(ranks)));
		int rank =
			gpucol_add_call(compiler->builder, GPUCOL_OP_RANK, GPUCOL_INT8, lfirst_int(cell), key);

		if (rank == GPUCOL_NO_COLUMN)
			break;
		ranks = lappend_int(ranks, rank);
	}
	return ranks;
}

/* Every qual has been compiled, if all_quals. */
static GpucolProgram *
finish_with_top(GpucolCompiler *compiler, const CustomScan *plan, bool all_quals)
{
	List *top = gpucol_private(plan, TOP);
	int64 limit;
	List *ranks;

	if (top == NIL || !all_quals || !require_targets(compiler, plan->scan.plan.targetlist))
		return gpucol_builder_finish(compiler->builder, GPUCOL_SINK_KEPT_ROWS);

	limit = evaluate_bound(compiler, linitial(plan->custom_exprs), MAX_TOP_ROWS + 1) +
			evaluate_bound(compiler, lsecond(plan->custom_exprs), 0);
	ranks = compile_ranks(compiler, top, plan->custom_exprs);
	if (limit < 1 || limit > MAX_TOP_ROWS || ranks == NIL)
		return gpucol_builder_finish(compiler->builder, GPUCOL_SINK_KEPT_ROWS);
	return gpucol_builder_finish_top(
		compiler->builder, ranks, (uint32) limit,
		linitial_int(top) || GPUCOL_TOP_OPTIONS_AT + list_length(ranks) < list_length(top));
}

static bool
output_targets(GpucolCompiler *compiler, List *targets)
{
	List	 *columns = NIL;
	ListCell *cell;

	foreach(cell, targets)
	{
		columns =
			lappend_int(columns, gpucol_compile(compiler, lfirst_node(TargetEntry, cell)->expr));
		if (llast_int(columns) == GPUCOL_NO_COLUMN)
			return false;
	}
	foreach(cell, columns)
		gpucol_add_output(compiler->builder, lfirst_int(cell));
	return true;
}

GpucolSourceProgram
gpucol_compile_source(CustomScanState *source, bool executing)
{
	const CustomScan *plan = (const CustomScan *) source->ss.ps.plan;
	GpucolCompiler	  compiler =
		table_compiler(source->ss.ss_currentRelation, executing ? &source->ss.ps : NULL);
	GpucolSourceProgram result = {};
	bool				all_quals;

	compiler.awaited = &result.awaited;
	result.nquals = compile_quals(&compiler, plan->scan.plan.qual);
	all_quals = result.nquals == list_length(plan->scan.plan.qual);
	gpucol_add_output(compiler.builder, gpucol_add_row_id(compiler.builder));
	result.projects = all_quals && output_targets(&compiler, plan->scan.plan.targetlist);
	result.program = finish_with_top(&compiler, plan, all_quals);
	result.program->reads_all = may_hide_rows(&source->ss);
	return result;
}

GpucolProgram *
gpucol_compile_prewarm(Relation relation, List *column_names)
{
	GpucolCompiler compiler = table_compiler(relation, NULL);
	ListCell	  *cell;

	foreach(cell, column_names)
	{
		AttrNumber number = get_attnum(RelationGetRelid(relation), strVal(lfirst(cell)));
		Var		  *column =
			makeVar(1, number, get_atttype(RelationGetRelid(relation), number), -1, InvalidOid, 0);

		gpucol_add_require(compiler.builder, resolve_attribute(&compiler, (Expr *) column));
	}
	gpucol_add_filter(compiler.builder,
					  gpucol_add_constant(compiler.builder, GPUCOL_BOOL, gpucol_integer(false)));
	gpucol_add_output(compiler.builder, gpucol_add_row_id(compiler.builder));
	return gpucol_builder_finish(compiler.builder, GPUCOL_SINK_KEPT_ROWS);
}

static int resolve_output(GpucolCompiler *compiler, Expr *leaf);

/* Make the compiler read Vars as the node at the top of the chain does. */
static void
enter(GpucolCompiler *compiler, const GpucolChain *chain)
{
	compiler->resolve = chain->below != NULL ? resolve_output : resolve_attribute;
	if (chain->below != NULL)
		compiler->resolve_arg = chain->below;
	else
		compiler->resolve_arg = RelationGetDescr(((ScanState *) chain->node)->ss_currentRelation);
}

static int
resolve_output(GpucolCompiler *compiler, Expr *leaf)
{
	const GpucolChain *below = compiler->resolve_arg;
	GpucolCompiler	   inner = *compiler;
	TargetEntry		  *target =
		IsA(leaf, Var) ? get_tle_by_resno(below->node->plan->targetlist, ((Var *) leaf)->varattno) :
						 NULL;

	if (target == NULL)
		return GPUCOL_NO_COLUMN;
	enter(&inner, below);
	return gpucol_compile(&inner, target->expr);
}

static bool
compile_chain(GpucolCompiler *compiler, const GpucolChain *chain)
{
	const Plan *plan = chain->node->plan;

	if (chain->below != NULL && !compile_chain(compiler, chain->below))
		return false;
	enter(compiler, chain);
	if (IsA(plan, HashJoin))
	{
		Expr *has_match = gpucol_join_as_filter((HashJoinState *) chain->node);

		if (has_match == NULL || compile_quals(compiler, list_make1(has_match)) == 0)
			return false;
	}
	return compile_quals(compiler, plan->qual) == list_length(plan->qual) &&
		   require_targets(compiler, plan->targetlist);
}

GpucolSourceProgram
gpucol_compile_feed(const GpucolChain *chain, const GpucolGroupSpec *spec)
{
	const GpucolChain  *source = chain;
	GpucolChain			grouper = {NULL, (GpucolChain *) chain};
	GpucolCompiler		compiler;
	GpucolSourceProgram result = {};

	while (source->below != NULL)
		source = source->below;
	compiler = table_compiler(((ScanState *) source->node)->ss_currentRelation, source->node);
	compiler.awaited = &result.awaited;
	if (!compile_chain(&compiler, chain))
		return result;
	enter(&compiler, &grouper);
	if (!gpucol_compile_group_inputs(&compiler, spec))
		return result;
	gpucol_add_output(compiler.builder, gpucol_add_row_id(compiler.builder));
	result.program = gpucol_builder_finish(compiler.builder, GPUCOL_SINK_GROUPS);
	result.program->reads_all = may_hide_rows((ScanState *) source->node);
	return result;
}

/* A grouper's scan tuple is its keys, then its aggregates. */
static int
resolve_group_column(GpucolCompiler *compiler, Expr *leaf)
{
	const GpucolGroupSpec *spec = compiler->resolve_arg;
	int					   nkeys = (int) spec->grouping.nkeys;
	int					   index;

	if (!IsA(leaf, Var))
		return GPUCOL_NO_COLUMN;
	index = ((Var *) leaf)->varattno - 1;
	if (index < nkeys)
		return gpucol_add_input(compiler->builder, spec->grouping.key_types[index], index);
	return gpucol_compile_aggregate(compiler, spec, &spec->aggregates[index - nkeys]);
}

GpucolProgram *
gpucol_compile_finish(CustomScanState *grouper, const GpucolGroupSpec *spec, bool executing)
{
	const CustomScan *plan = (const CustomScan *) grouper->ss.ps.plan;
	GpucolCompiler	  compiler = {.builder = gpucol_builder_create(),
								  .resolve = resolve_group_column,
								  .resolve_arg = (GpucolGroupSpec *) spec,
								  .parent = executing ? &grouper->ss.ps : NULL};

	gpucol_add_output(compiler.builder,
					  gpucol_add_constant(compiler.builder, GPUCOL_BOOL, gpucol_integer(true)));
	return finish_with_top(&compiler, plan,
						   compile_quals(&compiler, plan->scan.plan.qual) ==
							   list_length(plan->scan.plan.qual));
}
