/*
 * scan_join.c
 *		Joins that only filter a table, which a source can apply to its pages.
 *
 * BI tools limit a chart to its top series by joining them, and IN (SELECT ...)
 * is a join too.  If a row has at most one match, and nothing of the match is
 * used, the join is a test against a list.
 *
 * The Hash Join stays in the plan, for the rows that the kernels leave to
 * PostgreSQL.  Its inner side is materialized, so that it runs only once and
 * the list and the hash table agree.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "scan_join.h"

/* The list is sorted for each table that is read, and is part of its program. */
#define MAX_EXPECTED_KEYS 100000
#define MAX_KEY_BYTES (64 * 1024 * 1024)
#define KEY_OVERHEAD 48

static Expr *
is_among(Expr *key, Oid operator, Oid collation, ArrayType *list)
{
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);

	test->opno = operator;
	test->opfuncid = get_opcode(operator);
	test->useOr = true;
	test->inputcollid = collation;
	test->args = list_make2(key, makeConst(get_array_type(ARR_ELEMTYPE(list)), -1, collation, -1,
										   PointerGetDatum(list), false, false));
	test->location = -1;
	return (Expr *) test;
}

static bool
only_filters(PlannerInfo *root, const HashPath *hash, List *exprs)
{
	const JoinPath	 *join = &hash->jpath;
	const RelOptInfo *outer = join->outerjoinpath->parent;

	return (join->jointype == JOIN_SEMI || (join->jointype == JOIN_INNER && join->inner_unique)) &&
		   join->path.param_info == NULL && list_length(join->joinrestrictinfo) == 1 &&
		   list_length(hash->path_hashclauses) == 1 && !IsA(join->outerjoinpath, UniquePath) &&
		   bms_is_subset(pull_varnos(root, (Node *) exprs), outer->relids) &&
		   join->innerjoinpath->parent->rows <= MAX_EXPECTED_KEYS;
}

/* The planner has worked out the join's kind, sides and clause for its own paths. */
static const HashPath *
find_filtering_join(PlannerInfo *root, const RelOptInfo *rel, List *exprs)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		const Path *path = lfirst(cell);

		if (IsA(path, ProjectionPath))
			path = ((const ProjectionPath *) path)->subpath;
		if (IsA(path, HashPath) && only_filters(root, (const HashPath *) path, exprs))
			return (const HashPath *) path;
	}
	return NULL;
}

/* The outer key, or NULL if the test does not compile. */
static Expr *
judge_condition(const HashPath *hash, GpucolCompiler *judge)
{
	const RestrictInfo *condition = linitial(hash->path_hashclauses);
	const OpExpr	   *equality = (const OpExpr *) condition->clause;
	bool				outer_is_left =
		bms_is_subset(condition->left_relids, hash->jpath.outerjoinpath->parent->relids);
	Expr *key = list_nth(equality->args, outer_is_left ? 0 : 1);
	Node *other = list_nth(equality->args, outer_is_left ? 1 : 0);
	Oid	  operator = outer_is_left ? equality->opno : get_commutator(equality->opno);
	Oid	  type = getBaseType(exprType(other));

	/* The inner key is computed for the list, and perhaps again for the hash table. */
	if (!OidIsValid(operator) || !OidIsValid(get_array_type(type)) ||
		!IsA(strip_implicit_coercions(other), Var))
		return NULL;
	return gpucol_add_filter(judge->builder,
							 gpucol_compile(judge, is_among(key, operator, equality->inputcollid,
															construct_empty_array(type)))) ?
			   key :
			   NULL;
}

Path *
gpucol_feeding_join(PlannerInfo *root, RelOptInfo *rel, List *exprs, GpucolWork *work,
					const char **why)
{
	const HashPath *model = find_filtering_join(root, rel, exprs);
	GpucolCompiler	judge = gpucol_judge();
	Expr		   *key = model != NULL ? judge_condition(model, &judge) : NULL;
	HashPath	   *hash;
	JoinPath	   *join;

	*why = "its input is a join that does more than filter one table";
	if (key == NULL)
		return NULL;
	hash = memcpy(palloc(sizeof(HashPath)), model, sizeof(HashPath));
	join = &hash->jpath;
	*why = NULL;
	join->outerjoinpath = gpucol_feeding_path(
		root, join->outerjoinpath->parent,
		list_concat_unique(list_copy(exprs),
						   pull_var_clause((Node *) key, PVC_INCLUDE_PLACEHOLDERS)),
		work, why);
	if (join->outerjoinpath == NULL)
		return NULL;

	/* The model may have kept to a side that workers can run. */
	if (!IsA(join->innerjoinpath, UniquePath))
		join->innerjoinpath = join->innerjoinpath->parent->cheapest_total_path;
	join->innerjoinpath =
		&create_material_path(join->innerjoinpath->parent, join->innerjoinpath)->path;
	join->path.parallel_aware = join->path.parallel_safe = false;
	join->path.parallel_workers = 0;
	join->path.pathtarget = create_empty_pathtarget();
	join->path.pathtarget->exprs = exprs;
	join->path.rows = join->outerjoinpath->rows;
	join->path.startup_cost = join->path.total_cost =
		join->innerjoinpath->total_cost + join->outerjoinpath->total_cost;
	gpucol_inherit_disabled(&join->path, join->innerjoinpath);
	return &join->path;
}

void
gpucol_prepare_join(HashJoinState *join)
{
	/* A Hash reads its child once, and so has not asked it to keep its rows. */
	castNode(MaterialState, outerPlanState(innerPlanState(join)))->eflags |= EXEC_FLAG_REWIND;
}

/* NULL if they are too many. */
static ArrayType *
read_inner_keys(PlanState *hash)
{
	PlanState		*rows = outerPlanState(hash);
	Expr			*key = linitial(((const Hash *) hash->plan)->hashkeys);
	ExprState		*compute = ExecInitExpr(key, NULL);
	ExprContext		*context = CreateExprContext(hash->state);
	ArrayBuildState *keys =
		initArrayResult(getBaseType(exprType((Node *) key)), CurrentMemoryContext, true);
	MemoryContext caller = CurrentMemoryContext;
	size_t		  size = 0;

	while (size <= MAX_KEY_BYTES)
	{
		Datum value;
		bool  isnull;

		MemoryContextSwitchTo(hash->state->es_query_cxt);
		context->ecxt_outertuple = ExecProcNode(rows);
		MemoryContextSwitchTo(caller);
		if (TupIsNull(context->ecxt_outertuple))
			break;
		ResetExprContext(context);
		value = ExecEvalExprSwitchContext(compute, context, &isnull);
		if (isnull)
			continue;
		accumArrayResult(keys, value, false, keys->element_type, CurrentMemoryContext);
		size +=
			KEY_OVERHEAD +
			(keys->typlen < 0 ? VARSIZE_ANY(DatumGetPointer(keys->dvalues[keys->nelems - 1])) : 0);
	}
	FreeExprContext(context, true);
	return size <= MAX_KEY_BYTES ? DatumGetArrayTypeP(makeArrayResult(keys, CurrentMemoryContext)) :
								   NULL;
}

Expr *
gpucol_join_as_filter(HashJoinState *join)
{
	const HashJoin *plan = (const HashJoin *) join->js.ps.plan;
	PlanState	   *hash = innerPlanState(join);
	MemoryContext	caller = MemoryContextSwitchTo(hash->state->es_query_cxt);
	ArrayType	   *keys;

	/* The join passes changed parameters down only when it builds its table. */
	if (hash->chgParam != NULL)
		ExecReScan(hash);
	ExecReScan(outerPlanState(hash));
	MemoryContextSwitchTo(caller);

	keys = read_inner_keys(hash);
	ExecReScan(outerPlanState(hash));
	return keys == NULL ? NULL :
						  is_among(linitial(plan->hashkeys), linitial_oid(plan->hashoperators),
								   linitial_oid(plan->hashcollations), keys);
}
