/*
 * scan_judge.c
 *		Decide while planning what the kernels can take.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/typcache.h"

#include "compat.h"
#include "datum.h"
#include "ops.h"
#include "scan_planner.h"

/* Row estimates for LIMIT ALL, and for a LIMIT that is a parameter. */
#define MAXIMUM_ROWS 1e30
#define UNKNOWN_LIMIT 1000

/* PostgreSQL lets a leakproof qual that costs less than so many operators overtake a policy. */
#define CHEAP_QUAL_OPERATORS 10

static int
resolve_stand_in(GpucolCompiler *compiler, Expr *leaf)
{
	const Var *var = (const Var *) leaf;
	GpucolType type;

	if (IsA(leaf, PlaceHolderVar))
		return gpucol_refuse(compiler, leaf, "it is computed below an outer or lateral join");
	if (!IsA(leaf, Var) || var->varattno <= 0 || !gpucol_type_of(getBaseType(var->vartype), &type))
		return gpucol_refuse(compiler, leaf, "it is not an ordinary column");
	return gpucol_add_input(compiler->builder, type, var->varattno);
}

GpucolCompiler
gpucol_judge(void)
{
	return (GpucolCompiler){.builder = gpucol_builder_create(), .resolve = resolve_stand_in};
}

bool
gpucol_compiles(Expr *expr)
{
	GpucolCompiler judge = gpucol_judge();

	return gpucol_compile(&judge, expr) != GPUCOL_NO_COLUMN;
}

double
gpucol_judged_ns(const GpucolCompiler *judge, double length_factor)
{
	return gpucol_program_cost(gpucol_builder_finish(judge->builder, GPUCOL_SINK_KEPT_ROWS),
							   length_factor);
}

typedef struct RankedQual
{
	Node *qual;
	Index level;
	Cost  cost;
	int	  position;
} RankedQual;

static int
compare_quals(const void *a, const void *b)
{
	const RankedQual *left = a;
	const RankedQual *right = b;

	if (left->level != right->level)
		return left->level < right->level ? -1 : 1;
	if (left->cost != right->cost)
		return left->cost < right->cost ? -1 : 1;
	return left->position - right->position;
}

List *
gpucol_in_execution_order(PlannerInfo *root, List *quals)
{
	RankedQual *ranked = palloc(list_length(quals) * sizeof(RankedQual));
	List	   *ordered = NIL;

	for (int i = 0; i < list_length(quals); i++)
	{
		const RestrictInfo *qual = list_nth(quals, i);
		QualCost			cost;

		cost_qual_eval_node(&cost, (Node *) qual, root);
		ranked[i] = (RankedQual){(Node *) qual, 0, cost.per_tuple, i};
		if (IsA(qual, RestrictInfo) &&
			!(qual->leakproof && cost.per_tuple < CHEAP_QUAL_OPERATORS * cpu_operator_cost))
			ranked[i].level = qual->security_level;
	}
	qsort(ranked, list_length(quals), sizeof(RankedQual), compare_quals);
	for (int i = 0; i < list_length(quals); i++)
		ordered = lappend(ordered, ranked[i].qual);
	return ordered;
}

static bool
asks_about_storage(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == F_PG_COLUMN_SIZE)
		return true;
	return expression_tree_walker(node, asks_about_storage, context);
}

bool
gpucol_may_have_effects(const PlannerInfo *root)
{
	ListCell *cell;

	/* A subquery in an expression has left the tree by now, and has a planner of its own. */
	foreach(cell, root->glob->subroots)
	{
		if (lfirst(cell) != NULL &&
			contain_volatile_functions((Node *) lfirst_node(PlannerInfo, cell)->parse))
			return true;
	}
	return contain_volatile_functions((Node *) root->parse);
}

bool
gpucol_sees_storage(const PlannerInfo *root)
{
	for (; root != NULL; root = root->parent_root)
	{
		const Query *query = root->parse;

		if (asks_about_storage(
				(Node *) list_make3(query->targetList, query->jointree, query->havingQual), NULL))
			return true;
	}
	return false;
}

/* Whether GPUCOL_OP_RANK follows the order, and if so whether unequal values can share a rank. */
static bool
can_rank(Expr *key, const SortGroupClause *order, bool *descending, bool *coarse)
{
	Oid					  typid = getBaseType(exprType((Node *) key));
	Oid					  collation = exprCollation((Node *) key);
	const TypeCacheEntry *operators = lookup_type_cache(typid, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	GpucolType			  type;

	if (!gpucol_type_of(typid, &type) || typid == BPCHAROID ||
		(OidIsValid(collation) && !gpucol_orders_by_bytes(collation)))
		return false;
	*descending = order->sortop == operators->gt_opr;
	*coarse = type == GPUCOL_DECIMAL || type == GPUCOL_BYTES;
	return *descending || order->sortop == operators->lt_opr;
}

/* Returns the options of the sort keys that can be ranked, which end with any that is coarse. */
static List *
rank_keys(PlannerInfo *root, List **keys, bool *coarse)
{
	List	 *options = NIL;
	ListCell *cell;

	foreach(cell, root->parse->sortClause)
	{
		SortGroupClause *order = lfirst(cell);
		Node			*key = get_sortgroupclause_expr(order, root->processed_tlist);
		bool			 descending;

		if (*coarse || list_length(options) == GPUCOL_MAX_RANKS ||
			!can_rank((Expr *) key, order, &descending, coarse) ||
			contain_volatile_functions(key) || contain_subplans(key))
			break;
		*keys = lappend(*keys, key);
		options = lappend_int(options, (descending ? GPUCOL_RANK_DESCENDING : 0) |
										   (order->nulls_first ? GPUCOL_RANK_NULLS_FIRST : 0));
	}
	return options;
}

List *
gpucol_find_top(PlannerInfo *root, List **exprs, double *rows)
{
	const Query *query = root->parse;
	Node	 *offset = query->limitOffset != NULL ? query->limitOffset :
													(Node *) makeNullConst(INT8OID, -1, InvalidOid);
	List	 *bounds = list_make2(query->limitCount, offset);
	List	 *keys = NIL;
	bool	  coarse = false;
	List	 *options;
	ListCell *cell;

	if (query->sortClause == NIL || query->limitCount == NULL || query->hasWindowFuncs ||
		query->hasTargetSRFs || contain_volatile_functions((Node *) bounds) ||
		contain_subplans((Node *) bounds))
		return NIL;
	options = rank_keys(root, &keys, &coarse);
	if (options == NIL)
		return NIL;

	*rows = 0;
	foreach(cell, bounds)
	{
		const Const *bound = (const Const *) estimate_expression_value(root, lfirst(cell));

		if (IsA(bound, Const) && !bound->constisnull)
			*rows += (double) DatumGetInt64(bound->constvalue);
		else if (cell == list_head(bounds))
			*rows += IsA(bound, Const) ? MAXIMUM_ROWS : UNKNOWN_LIMIT;
	}
	*rows = clamp_row_est(*rows);
	*exprs = list_concat(bounds, keys);
	return lcons_int(coarse || list_length(options) < list_length(query->sortClause) ||
						 query->limitOption == LIMIT_OPTION_WITH_TIES,
					 options);
}
