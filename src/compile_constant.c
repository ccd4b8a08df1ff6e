/*
 * compile_constant.c
 *		Evaluate once what is the same for every row.
 *
 * That is earlier than PostgreSQL would, and perhaps for an arm of a CASE that
 * no row takes.  So an error only makes the value GPUCOL_RECHECK; the first
 * row that needs it goes to PostgreSQL, which then raises the error itself.
 *
 * A subquery can have side effects, and cannot run in a subtransaction, so it
 * is never run here.  Its value too is GPUCOL_RECHECK, until a row has needed it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

#include "compat.h"
#include "compile_internal.h"
#include "datum.h"

/* *in_case says that a CaseTestExpr here belongs to a node that is being walked. */
static bool
depends_on_row(Node *node, void *in_case)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_Var:
		case T_PlaceHolderVar:
		case T_Aggref:
		case T_GroupingFunc:
		case T_WindowFunc:
		case T_SubLink:
		case T_SubPlan:
		case T_AlternativeSubPlan:
		case T_CurrentOfExpr:
			return true;
		case T_CaseTestExpr:
			return !*(bool *) in_case;
		case T_CaseExpr:
		{
			CaseExpr arms = *(CaseExpr *) node;
			Expr	*tested = arms.arg;
			bool	 bound = tested != NULL || *(bool *) in_case;

			arms.arg = NULL;
			return depends_on_row((Node *) tested, in_case) ||
				   expression_tree_walker((Node *) &arms, depends_on_row, &bound);
		}
		case T_ArrayCoerceExpr:
			return depends_on_row((Node *) ((ArrayCoerceExpr *) node)->arg, in_case);
		default:
			break;
	}
	return expression_tree_walker(node, depends_on_row, in_case);
}

bool
gpucol_is_invariant(Expr *expr)
{
	bool in_case = false;

	if (IsA(expr, Const))
		return true;
	return !depends_on_row((Node *) expr, &in_case) && !contain_volatile_functions((Node *) expr) &&
		   !expression_returns_set((Node *) expr);
}

static ExprState *
prepare(PlanState *parent, Expr *expr)
{
	/* Without a parent it is not compiled by JIT, which would cost far more than running it once. */
	return ExecInitExprWithParams(expr, parent->state->es_param_list_info);
}

static GpucolState
run(PlanState *parent, ExprState *state, Datum *datum)
{
	bool isnull;

	*datum = ExecEvalExpr(state, parent->ps_ExprContext, &isnull);
	return isnull ? GPUCOL_NULL : GPUCOL_VALID;
}

static bool
has_run(const EState *estate, int paramid)
{
	return estate->es_param_exec_vals[paramid].execPlan == NULL;
}

bool
gpucol_any_arrived(const Bitmapset *awaited, const EState *estate)
{
	for (int paramid = -1; (paramid = bms_next_member(awaited, paramid)) >= 0;)
	{
		if (has_run(estate, paramid))
			return true;
	}
	return false;
}

static Node *
failing_value(Oid typid)
{
	Const *zero = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(0), false, true);
	CoerceViaIO *cast = makeNode(CoerceViaIO);

	cast->arg = (Expr *) makeFuncExpr(F_INT4DIV, INT4OID, list_make2(zero, zero), InvalidOid,
									  InvalidOid, COERCE_EXPLICIT_CALL);
	cast->resulttype = typid;
	cast->location = -1;
	return (Node *) cast;
}

/* Make an expression raise where it would run a subquery.  One that never gets there keeps its value. */
static Node *
avoid_subqueries(Node *node, void *context)
{
	GpucolCompiler *compiler = context;
	const Param	   *param = (const Param *) node;

	if (node == NULL || !IsA(node, Param))
		return expression_tree_mutator(node, avoid_subqueries, context);
	if (param->paramkind != PARAM_EXEC || has_run(compiler->parent->state, param->paramid))
		return node;
	if (compiler->awaited != NULL)
		*compiler->awaited = bms_add_member(*compiler->awaited, param->paramid);
	return failing_value(param->paramtype);
}

static bool
is_datetime(Oid typid)
{
	return typid == DATEOID || typid == TIMESTAMPOID || typid == TIMESTAMPTZOID ||
		   typid == INTERVALOID || typid == TIMEOID || typid == TIMETZOID;
}

/* Anything but a built-in function that only computes, and so holds no pin or lock when it raises. */
static bool
function_may_hold_resources(Oid funcid, void *context)
{
	Oid *argtypes;
	int	 nargs;

	if (funcid >= FirstGenbkiObjectId)
		return true;
	if (func_volatile(funcid) == PROVOLATILE_IMMUTABLE || funcid == F_CURRENT_SETTING_TEXT ||
		funcid == F_CURRENT_SETTING_TEXT_BOOL)
		return false;
	return !is_datetime(get_func_signature(funcid, &argtypes, &nargs)) &&
		   !(nargs > 0 && is_datetime(argtypes[0])) && !(nargs > 1 && is_datetime(argtypes[1]));
}

static bool
may_hold_resources(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, CoerceToDomain) || IsA(node, XmlExpr) ||
		   check_functions_in_node(node, function_may_hold_resources, NULL) ||
		   expression_tree_walker(node, may_hold_resources, NULL);
}

/* Whether an error says something about the expression, and not about the query or the server. */
static bool
is_expression_error(int code, bool rolled_back)
{
	int category = ERRCODE_TO_CATEGORY(code);

	if (!rolled_back)
		return category == ERRCODE_DATA_EXCEPTION || code == ERRCODE_FEATURE_NOT_SUPPORTED ||
			   code == ERRCODE_UNDEFINED_OBJECT;
	return category != ERRCODE_OPERATOR_INTERVENTION && category != ERRCODE_TRANSACTION_ROLLBACK &&
		   code != ERRCODE_LOCK_NOT_AVAILABLE;
}

static GpucolState
run_guarded(PlanState *parent, ExprState *state, bool in_subtransaction, Datum *datum)
{
	MemoryContext		 context = CurrentMemoryContext;
	ResourceOwner		 owner = CurrentResourceOwner;
	volatile GpucolState outcome = GPUCOL_RECHECK;
	ErrorData *volatile error = NULL;

	if (in_subtransaction)
		BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);

	PG_TRY();
	{
		outcome = run(parent, state, datum);
		if (in_subtransaction)
			ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		if (in_subtransaction)
			RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();

	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error != NULL && !is_expression_error(error->sqlerrcode, in_subtransaction))
		ReThrowError(error);
	return error != NULL ? GPUCOL_RECHECK : outcome;
}

GpucolState
gpucol_evaluate(GpucolCompiler *compiler, Expr *expr, Datum *datum)
{
	PlanState *parent = compiler->parent;
	ExprState *state;
	Expr	  *guarded;

	if (IsA(expr, Const))
	{
		*datum = ((Const *) expr)->constvalue;
		return ((Const *) expr)->constisnull ? GPUCOL_NULL : GPUCOL_VALID;
	}
	*datum = (Datum) 0;
	if (parent == NULL)
		return GPUCOL_RECHECK;

	guarded = (Expr *) avoid_subqueries((Node *) expr, compiler);
	if (IsA(expr, Param))
		return guarded == expr ? run(parent, prepare(parent, expr), datum) : GPUCOL_RECHECK;

	/* This checks privileges, which PostgreSQL too does whether or not a row comes. */
	state = prepare(parent, guarded);

	/* A parallel query cannot start a subtransaction to clean up after an error. */
	if (IsInParallelMode() && may_hold_resources((Node *) expr, NULL))
		return GPUCOL_RECHECK;
	return run_guarded(parent, state, !IsInParallelMode(), datum);
}

int
gpucol_give_up(GpucolCompiler *compiler, Expr *expr, const Expr *value, GpucolType type,
			   const char *why)
{
	if (IsA(value, Const))
		return gpucol_refuse(compiler, expr, why);
	return gpucol_add_constant(compiler->builder, type, gpucol_no_value(GPUCOL_RECHECK));
}

int
gpucol_add_operand(GpucolCompiler *compiler, const Expr *expr, GpucolType type, GpucolValue value)
{
	if (value.len > GPUCOL_LONGEST_VALUE)
		return gpucol_give_up(
			compiler, NULL, expr, type,
			psprintf("a constant can have at most %u bytes", GPUCOL_LONGEST_VALUE));
	return gpucol_add_constant(compiler->builder, type, value);
}

int
gpucol_compile_invariant(GpucolCompiler *compiler, Expr *expr, GpucolType type)
{
	Datum		datum;
	GpucolValue value = gpucol_no_value(gpucol_evaluate(compiler, expr, &datum));

	if (value.state == GPUCOL_VALID)
	{
		value = gpucol_from_datum(gpucol_expr_typid(expr), datum, false);
		if (value.state == GPUCOL_RECHECK)
			return gpucol_give_up(
				compiler, expr, expr, type,
				psprintf("a numeric constant must be finite and have at most %d digits",
						 GPUCOL_DECIMAL_DIGITS));
	}
	return gpucol_add_operand(compiler, expr, type, value);
}

int
gpucol_integer_constant(GpucolCompiler *compiler, GpucolType type, int64 word)
{
	return gpucol_add_constant(compiler->builder, type, gpucol_integer(word));
}

int
gpucol_bytes_constant(GpucolCompiler *compiler, const void *data, size_t size)
{
	return gpucol_add_constant(compiler->builder, GPUCOL_BYTES, gpucol_bytes(data, size));
}

int
gpucol_translated_arg(GpucolCompiler *compiler, GpucolInvocation *call, int position,
					  GpucolType type, GpucolTranslator translate)
{
	Expr	   *arg = list_nth(call->args, position);
	Datum		datum;
	GpucolValue value;
	const char *why;

	if (!gpucol_is_invariant(arg))
		return gpucol_refuse(compiler, call->expr,
							 psprintf("argument %d must be the same for every row", position + 1));

	value = gpucol_no_value(gpucol_evaluate(compiler, arg, &datum));
	why = value.state == GPUCOL_VALID ? translate(call, datum, &value) : NULL;
	if (why != NULL)
		return gpucol_give_up(compiler, call->expr, arg, type, why);
	return gpucol_add_constant(compiler->builder, type, value);
}
