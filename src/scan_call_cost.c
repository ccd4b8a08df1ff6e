/*
 * scan_call_cost.c
 *		What PostgreSQL's slowest functions and aggregates take beyond their cost.
 *
 * The planner charges as little for ILIKE as for an addition.  scan_cost.c
 * allows for that in proportion to the kernels' time, which is far too little
 * for the functions here.  Their times are of PostgreSQL 15 in UTF-8.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#include "compat.h"
#include "scan_planner.h"

/* Changing case and matching a regular expression both convert to wide characters. */
#define WIDENING_NS 80.0
#define WIDENING_BYTE_NS 4.5

/* Stepping from character to character, with a call for each. */
#define STEPPING_BYTE_NS 1.0

#define FINDING_ENCODING_NS 70.0
#define SPLITTING_TIME_NS 60.0
#define PRINTING_FLOAT_NS 300.0
#define FORMATTING_NS 350.0
#define WHOLE_ROW_NS 400.0

/* An aggregate with DISTINCT or ORDER BY sorts each group, and the groups cannot be hashed. */
#define SORTING_VALUE_NS 100.0
#define SORTING_STRING_NS 300.0
#define STARTING_SORT_NS 600.0

typedef struct Calls
{
	PlannerInfo *root;
	double		 ns;
} Calls;

static double
first_argument_width(PlannerInfo *root, const List *args)
{
	const Var *column = (const Var *) strip_implicit_coercions(linitial(args));
	int32	   width = 0;

	if (IsA(column, Var) && column->varlevelsup == 0)
		width = get_attavgwidth(planner_rt_fetch(column->varno, root)->relid, column->varattno);
	return width > 0 ? width : get_typavgwidth(TEXTOID, -1);
}

static double
widening_ns(PlannerInfo *root, const List *args)
{
	return WIDENING_NS + first_argument_width(root, args) * WIDENING_BYTE_NS;
}

static double
stepping_ns(PlannerInfo *root, const List *args)
{
	return first_argument_width(root, args) * STEPPING_BYTE_NS;
}

static double
sorting_ns(const Node *key)
{
	return type_is_collatable(exprType(key)) ? SORTING_STRING_NS : SORTING_VALUE_NS;
}

static bool
sorts_input(const Aggref *aggregate)
{
	return aggregate->aggdistinct != NIL || aggregate->aggorder != NIL;
}

static double
call_ns(PlannerInfo *root, Oid funcid, const List *args, Oid collation)
{
	switch (funcid)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARICLIKE:
		case F_BPCHARICNLIKE:
			return OidIsValid(collation) && !gpucol_has_only_ascii_case(collation) ?
					   widening_ns(root, args) :
					   stepping_ns(root, args);
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
		case F_BPCHARREGEXEQ:
		case F_BPCHARREGEXNE:
		case F_SUBSTRING_TEXT_TEXT:
			return widening_ns(root, args);
		case F_LENGTH_TEXT:
		case F_CHAR_LENGTH_TEXT:
		case F_CHARACTER_LENGTH_TEXT:
		case F_LEFT:
		case F_RIGHT:
		case F_SUBSTR_TEXT_INT4:
		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			return stepping_ns(root, args);
		case F_CONVERT_TO:
			return FINDING_ENCODING_NS;
		case F_DATE_TIMESTAMPTZ:
		case F_TIMESTAMP_TIMESTAMPTZ:
		case F_TIMEZONE_TEXT_TIMESTAMP:
		case F_TIMEZONE_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
		case F_DATE_PART_TEXT_TIMESTAMP:
		case F_DATE_PART_TEXT_TIMESTAMPTZ:
		case F_TIMESTAMPTZ_PL_INTERVAL:
		case F_TIMESTAMPTZ_MI_INTERVAL:
			return SPLITTING_TIME_NS;
		case F_NUMERIC_FLOAT4:
		case F_NUMERIC_FLOAT8:
			return PRINTING_FLOAT_NS;
		case F_TO_CHAR_TIMESTAMP_TEXT:
		case F_TO_CHAR_TIMESTAMPTZ_TEXT:
			return FORMATTING_NS;
		default:
			return 0;
	}
}

static bool
add_calls(Node *node, void *context)
{
	Calls *calls = context;

	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr))
	{
		const FuncExpr *call = (const FuncExpr *) node;

		calls->ns += call_ns(calls->root, call->funcid, call->args, call->inputcollid);
	}
	else if (IsA(node, OpExpr))
	{
		OpExpr *call = (OpExpr *) node;

		set_opfuncid(call);
		calls->ns += call_ns(calls->root, call->opfuncid, call->args, call->inputcollid);
	}
	else if (IsA(node, Aggref) && sorts_input((Aggref *) node))
		calls->ns += sorting_ns((Node *) linitial_node(TargetEntry, ((Aggref *) node)->args)->expr);
	else if (IsA(node, Var) && ((Var *) node)->varattno == InvalidAttrNumber)
		calls->ns += WHOLE_ROW_NS;
	return expression_tree_walker(node, add_calls, context);
}

double
gpucol_slow_calls_ns(PlannerInfo *root, Node *exprs)
{
	Calls calls = {root, 0};

	(void) add_calls(exprs, &calls);
	return calls.ns;
}

double
gpucol_slow_quals_ns(PlannerInfo *root, const RelOptInfo *rel, List *quals)
{
	double	  rows = rel->tuples;
	double	  ns = 0;
	ListCell *cell;

	foreach(cell, gpucol_in_execution_order(root, quals))
	{
		RestrictInfo *qual = lfirst(cell);

		if (qual->pseudoconstant)
			continue;
		ns += rows * gpucol_slow_calls_ns(root, (Node *) qual->clause);
		rows *= clause_selectivity(root, (Node *) qual, 0, JOIN_INNER, NULL);
	}
	return ns;
}

double
gpucol_slow_grouping_ns(PlannerInfo *root, List *keys, List *aggrefs, double rows, double groups)
{
	double	  row_ns = gpucol_slow_calls_ns(root, (Node *) list_concat_copy(keys, aggrefs));
	int		  sorts = 0;
	ListCell *cell;

	foreach(cell, aggrefs)
		sorts += sorts_input(lfirst(cell));
	if (sorts > 0 && keys != NIL)
		row_ns += sorting_ns(linitial(keys));
	return rows * row_ns + groups * sorts * STARTING_SORT_NS;
}
