/*
 * hidden_key.c
 *		Keep a constant key of pseudonym out of EXPLAIN and refusals.
 *
 * A literal is a constant, and so is a parameter in a custom plan.  A constant
 * is shown by its type's output function, but the executor only copies its
 * value.  So a key is relabelled as void, which shows as ''::void.
 *
 * That happens to the finished plan, as it is about to run or be explained.
 * Any earlier, a foreign data wrapper or Citus would send the empty text on.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "compat.h"
#include "functions.h"
#include "hidden_key.h"

static ExecutorStart_hook_type next_start_hook;
static bool					   met_constant_key;

static bool
has_constant_key(const FuncExpr *call)
{
	return list_length(call->args) == 2 && IsA(lsecond(call->args), Const) &&
		   lsecond_node(Const, call->args)->consttype == BYTEAOID &&
		   gpucol_identify_function(call->funcid) == GPUCOL_FUNCTION_PSEUDONYM;
}

void
gpucol_note_call(const FuncExpr *call)
{
	met_constant_key = met_constant_key || has_constant_key(call);
}

static bool
hide_in_expression(Node *node, void *context)
{
	FuncExpr *call = (FuncExpr *) node;

	if (node != NULL && IsA(node, FuncExpr) && has_constant_key(call))
	{
		/* The plan may be a cached one, and the constant may have other uses in it. */
		Const *hidden = MemoryContextAlloc(GetMemoryChunkContext(call), sizeof(Const));

		*hidden = *lsecond_node(Const, call->args);
		hidden->consttype = VOIDOID;
		lsecond(call->args) = hidden;
	}
	return expression_tree_walker(node, hide_in_expression, context);
}

Expr *
gpucol_without_keys(const Expr *expr)
{
	Expr *copy = copyObject((Expr *) expr);

	(void) hide_in_expression((Node *) copy, NULL);
	return copy;
}

/* What EXPLAIN shows of a node, or follows a Var to, besides its targets and its filter. */
static List *
other_expressions(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Result:
			return list_make1(((Result *) plan)->resconstantqual);
		case T_ModifyTable:
			return list_make1(((ModifyTable *) plan)->onConflictWhere);
		case T_IndexScan:
			return list_make2(((IndexScan *) plan)->indexqualorig,
							  ((IndexScan *) plan)->indexorderbyorig);
		case T_IndexOnlyScan:
			return list_make3(((IndexOnlyScan *) plan)->indexqual,
							  ((IndexOnlyScan *) plan)->indexorderby,
							  ((IndexOnlyScan *) plan)->indextlist);
		case T_BitmapIndexScan:
			return ((BitmapIndexScan *) plan)->indexqualorig;
		case T_BitmapHeapScan:
			return ((BitmapHeapScan *) plan)->bitmapqualorig;
		case T_FunctionScan:
			return ((FunctionScan *) plan)->functions;
		case T_TableFuncScan:
			return list_make1(((TableFuncScan *) plan)->tablefunc);
		case T_ForeignScan:
			return ((ForeignScan *) plan)->fdw_scan_tlist;
		case T_CustomScan:
			return list_make2(((CustomScan *) plan)->custom_exprs,
							  ((CustomScan *) plan)->custom_scan_tlist);
		case T_NestLoop:
			return ((Join *) plan)->joinqual;
		case T_MergeJoin:
			return list_make2(((Join *) plan)->joinqual, ((MergeJoin *) plan)->mergeclauses);
		case T_HashJoin:
			return list_make2(((Join *) plan)->joinqual, ((HashJoin *) plan)->hashclauses);
		case T_WindowAgg:
			return ((WindowAgg *) plan)->runConditionOrig;
		case T_Memoize:
			return ((Memoize *) plan)->param_exprs;
		default:
			return NIL;
	}
}

static bool
hide_in_node(PlanState *node, void *context)
{
	Plan *plan = node->plan;

	(void) hide_in_expression(
		(Node *) list_make3(plan->targetlist, plan->qual, other_expressions(plan)), NULL);
	return planstate_tree_walker(node, hide_in_node, context);
}

static void
start_hook(QueryDesc *query, int eflags)
{
	(next_start_hook != NULL ? next_start_hook : standard_ExecutorStart)(query, eflags);
	if (met_constant_key)
		(void) hide_in_node(query->planstate, NULL);
}

void
gpucol_install_key_hiding(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_hook;
}
