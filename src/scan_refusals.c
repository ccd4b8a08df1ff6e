/*
 * scan_refusals.c
 *		Tell a user who asks why GpucolScan did not take a part of a query.
 *
 * A scan is judged before the grouping above it, which may then take the same
 * table or be refused for the same reason.  So refusals are collected, and told
 * once the whole query has its paths.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "scan_planner.h"
#include "settings.h"

typedef struct Refusal
{
	const RelOptInfo *rel;
	const char		 *part;
	const char		 *why;
} Refusal;

/* The queries of a SECURITY DEFINER function, and the values in them, are not its caller's to see. */
static bool
is_wanted(void)
{
	return gpucol_explain_refusals && GetUserId() == GetOuterUserId();
}

/* A query level's list.  It hangs on an upper relation that nothing else asks for, as no table is 0. */
static List **
refusals_of(PlannerInfo *root)
{
	return (List **) &fetch_upper_rel(root, UPPERREL_FINAL, bms_make_singleton(0))->fdw_private;
}

typedef struct Naming
{
	PlannerInfo *root;
	List		*names;
} Naming;

/* Make each column and subquery a column of one imaginary table. */
static Node *
name_leaves(Node *node, void *context)
{
	Naming	   *naming = context;
	const char *name = "subquery";

	if (node == NULL)
		return NULL;
	if (IsA(node, PlaceHolderVar))
		return name_leaves((Node *) ((PlaceHolderVar *) node)->phexpr, context);
	if (IsA(node, Param))
	{
		Param *param = (Param *) copyObject(node);

		/* Deparsing any other kind looks for its source in a plan, and there is none. */
		param->paramkind = PARAM_EXTERN;
		return (Node *) param;
	}
	if (IsA(node, Var))
		name = get_rte_attribute_name(planner_rt_fetch(((Var *) node)->varno, naming->root),
									  ((Var *) node)->varattno);
	else if (IsA(node, FieldSelect) && exprType((Node *) ((FieldSelect *) node)->arg) == RECORDOID)
		name = "field";
	else if (!IsA(node, SubPlan) && !IsA(node, AlternativeSubPlan))
		return expression_tree_mutator(node, name_leaves, context);

	naming->names = list_append_unique(naming->names, makeString(pstrdup(name)));
	for (int i = 0;; i++)
	{
		if (strcmp(strVal(list_nth(naming->names, i)), name) == 0)
			return (Node *) makeVar(1, (AttrNumber) (i + 1), exprType(node), -1, InvalidOid, 0);
	}
}

/* The planner's own range table cannot be deparsed: its subqueries are half planned. */
static const char *
describe(PlannerInfo *root, Expr *expr)
{
	Naming		   naming = {root, NIL};
	Node		  *named = name_leaves((Node *) expr, &naming);
	RangeTblEntry *table = makeNode(RangeTblEntry);
	PlannedStmt	  *statement = makeNode(PlannedStmt);

	table->rtekind = RTE_VALUES;
	table->eref = makeAlias("row", naming.names);
	statement->rtable = list_make1(table);
	return deparse_expression(named, deparse_context_for_plan_tree(statement, list_make1("row")),
							  false, false);
}

const char *
gpucol_refusal_text(PlannerInfo *root, const GpucolCompiler *judge)
{
	if (judge->refusal == NULL)
		return "its expressions are too large";
	if (judge->refused == NULL || !is_wanted())
		return judge->refusal;
	if (IsA(judge->refused, SubPlan) || IsA(judge->refused, AlternativeSubPlan))
		return judge->refusal;
	return psprintf("%s: %s", describe(root, judge->refused), judge->refusal);
}

void
gpucol_note_refusal(PlannerInfo *root, const RelOptInfo *rel, const char *part, const char *why)
{
	List   **refusals;
	Refusal *refusal;

	if (!is_wanted())
		return;

	/* A partition goes by the name that the query has for its parent. */
	if (IS_SIMPLE_REL(rel))
		part = psprintf("%s of \"%s\"", part, planner_rt_fetch(rel->relid, root)->eref->aliasname);
	refusal = palloc(sizeof(Refusal));
	*refusal = (Refusal){rel, part, why};
	refusals = refusals_of(root);
	*refusals = lappend(*refusals, refusal);
}

void
gpucol_forget_refusals(PlannerInfo *root, const Path *feeding)
{
	List	**refusals;
	ListCell *cell;

	if (!is_wanted())
		return;
	if (IsA(feeding, SubqueryScanPath))
		gpucol_forget_refusals(root, ((const SubqueryScanPath *) feeding)->subpath);
	if (IsA(feeding, HashPath))
		gpucol_forget_refusals(root, ((const JoinPath *) feeding)->outerjoinpath);
	foreach(cell, IsA(feeding, AppendPath) ? ((const AppendPath *) feeding)->subpaths : NIL)
		gpucol_forget_refusals(root, lfirst(cell));

	refusals = refusals_of(root);
	foreach(cell, *refusals)
	{
		if (((Refusal *) lfirst(cell))->rel == feeding->parent)
			*refusals = foreach_delete_current(*refusals, cell);
	}
}

/* Whether a scan's refusal is repeated later, by another partition's or by the grouping's. */
static bool
is_repeated(const List *refusals, int index)
{
	const Refusal *refusal = list_nth(refusals, index);

	for (int i = index + 1; i < list_length(refusals) && IS_SIMPLE_REL(refusal->rel); i++)
	{
		const Refusal *later = list_nth(refusals, i);

		if (IS_OTHER_REL(refusal->rel) && IS_OTHER_REL(later->rel) &&
			strcmp(later->part, refusal->part) == 0)
			return true;
		if (IS_UPPER_REL(later->rel) && strcmp(later->why, refusal->why) == 0)
			return true;
	}
	return false;
}

static void
tell(const char *part, const char *why)
{
	ereport(NOTICE, (errmsg("GpucolScan did not take %s", part), errdetail("Reason: %s.", why)));
}

void
gpucol_report_refusals(PlannerInfo *root)
{
	List *refusals;

	if (!is_wanted())
		return;
	refusals = *refusals_of(root);
	if (root->parent_root != NULL)
	{
		List **outer = refusals_of(root->parent_root);

		*outer = list_concat(*outer, refusals);
	}
	else if (!gpucol_enable_scan && refusals != NIL)
		tell("the query", ((Refusal *) linitial(refusals))->why);
	else
	{
		for (int i = 0; i < list_length(refusals); i++)
		{
			const Refusal *refusal = list_nth(refusals, i);

			if (!is_repeated(refusals, i))
				tell(refusal->part, refusal->why);
		}
	}
}
