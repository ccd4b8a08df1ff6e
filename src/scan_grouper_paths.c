/*
 * scan_grouper_paths.c
 *		Paths that group and aggregate, from pages or from a child plan's rows.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "functions.h"
#include "scan_planner.h"
#include "settings.h"

typedef struct Grouping
{
	PlannerInfo *root;
	RelOptInfo	*input;
	RelOptInfo	*output;
	PathTarget	*target;
	List		*having;
	List		*keys;
	List		*sort_operators;
	List		*aggrefs;
	List		*ungrouped; /* columns of the output that are outside keys and aggregates */
	bool		 may_prune; /* whether ORDER BY and LIMIT come straight after */
} Grouping;

/* One way to do a grouping. */
typedef struct Attempt
{
	List			*device_keys;
	List			*final_keys;
	List			*aggrefs;
	bool			 finer;
	bool			 only_columns; /* while splitting a key */
	GpucolGroupSpec *spec;
	Path			*child;
	bool			 feeds;

	GpucolWork	work;
	const char *why;
} Attempt;

static bool
find_outputs(Node *node, void *context)
{
	Grouping *grouping = context;

	if (node == NULL || list_member(grouping->keys, node))
		return false;
	if (IsA(node, Aggref))
		grouping->aggrefs = list_append_unique(grouping->aggrefs, node);
	else if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		grouping->ungrouped = list_append_unique(grouping->ungrouped, node);
	else
		return IsA(node, GroupingFunc) || expression_tree_walker(node, find_outputs, context);
	return false;
}

/*
 * Only such a column can be made a key without splitting groups.  Others come
 * from the children of an inheritance parent, which its primary key does not
 * cover, and from outputs simplified past their key, as NOT (a > 1) is to a <= 1.
 */
static bool
depends_on_keys(const Grouping *grouping, const Var *column)
{
	const RangeTblEntry *entry =
		IsA(column, Var) ? planner_rt_fetch(column->varno, grouping->root) : NULL;
	List *constraints = NIL;

	return entry != NULL && entry->rtekind == RTE_RELATION &&
		   (!entry->inh || entry->relkind == RELKIND_PARTITIONED_TABLE) &&
		   check_functional_grouping(entry->relid, column->varno, 0, grouping->keys, &constraints);
}

/* NULL, or why it cannot be a key.  ORDER BY ... USING gives a clause that operator's equality. */
static const char *
add_key(Grouping *grouping, Node *key, const SortGroupClause *clause)
{
	const TypeCacheEntry *type =
		lookup_type_cache(exprType(key), TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);

	grouping->keys = lappend(grouping->keys, key);
	grouping->sort_operators = lappend_oid(grouping->sort_operators, type->lt_opr);
	if (!OidIsValid(type->lt_opr))
		return "a key cannot be sorted";
	if (clause != NULL && clause->eqop != type->eq_opr)
		return "a key has another equality than its type's";
	if (type_is_collatable(exprType(key)) && !OidIsValid(exprCollation(key)))
		return "a key has no collation";
	return NULL;
}

/* NULL, or why the query is not for a grouper. */
static const char *
describe_grouping(Grouping *grouping, List *clauses)
{
	const Query *query = grouping->root->parse;
	List		*inputs;
	ListCell	*cell;

	if (clauses == query->distinctClause && clauses != NIL && query->hasDistinctOn)
		return "it is DISTINCT ON";
	foreach(cell, clauses)
	{
		const char *why = add_key(
			grouping, get_sortgroupclause_expr(lfirst(cell), grouping->root->processed_tlist),
			lfirst(cell));

		if (why != NULL)
			return why;
	}
	if (query->groupingSets != NIL || find_outputs((Node *) grouping->target->exprs, grouping) ||
		find_outputs((Node *) grouping->having, grouping))
		return "it has grouping sets";
	foreach(cell, grouping->ungrouped)
	{
		const char *why = depends_on_keys(grouping, lfirst(cell)) ?
							  add_key(grouping, lfirst(cell), NULL) :
							  "an output needs a column that can differ within a group";

		if (why != NULL)
			return why;
	}

	inputs = list_concat_copy(grouping->keys, grouping->aggrefs);
	if (inputs == NIL)
		return "it has neither keys nor aggregates";
	if (query->hasTargetSRFs || contain_volatile_functions((Node *) inputs) ||
		contain_subplans((Node *) inputs))
		return "it has a volatile or set-returning function, or a correlated subquery";
	return NULL;
}

static Node *
column_of(List *exprs, int varno, Node *expr)
{
	ListCell *cell;

	foreach(cell, exprs)
	{
		if (equal(lfirst(cell), expr))
			return (Node *) makeVar(varno, (AttrNumber) (foreach_current_index(cell) + 1),
									exprType(expr), exprTypmod(expr), exprCollation(expr), 0);
	}
	return NULL;
}

static Node *
device_key(Attempt *attempt, Node *expr)
{
	attempt->device_keys = list_append_unique(attempt->device_keys, expr);
	return column_of(attempt->device_keys, INNER_VAR, expr);
}

/*
 * Group by the largest parts of a key that compile.  PostgreSQL may not reach a
 * part of a CASE or the like, so in one the parts are columns, which cannot fail.
 */
static Node *
split_key(Node *node, void *context)
{
	Attempt *attempt = context;
	bool	 only_columns = attempt->only_columns;

	/* These are not expressions, and PostgreSQL's walkers cannot start at a WHEN. */
	if (node == NULL || IsA(node, List) || IsA(node, CaseWhen))
		return expression_tree_mutator(node, split_key, context);
	if (!contain_var_clause(node))
		return node;
	if (IsA(node, Var) || IsA(node, PlaceHolderVar) ||
		(!only_columns && gpucol_compiles((Expr *) node)))
		return device_key(attempt, node);

	attempt->only_columns |= !IsA(node, FuncExpr) && !IsA(node, OpExpr) &&
							 !IsA(node, RelabelType) && !IsA(node, CoerceViaIO);
	node = expression_tree_mutator(node, split_key, context);
	attempt->only_columns = only_columns;
	return node;
}

static Expr *
row_of_columns(PlannerInfo *root, Expr *expr)
{
	const Var *var = (const Var *) expr;
	RowExpr	  *row;

	if (!IsA(expr, Var) || var->varattno != InvalidAttrNumber ||
		planner_rt_fetch(var->varno, root)->rtekind != RTE_RELATION)
		return expr;
	row = makeNode(RowExpr);
	row->row_typeid = RECORDOID;
	row->row_format = COERCE_EXPLICIT_CALL;
	row->location = -1;
	gpucol_expand_columns(planner_rt_fetch(var->varno, root), var->varno, &row->colnames,
						  &row->args);
	return (Expr *) row;
}

/* The kernels have no whole rows, but to a checksum one that comes straight from a table is its columns. */
static List *
spell_out_checksums(PlannerInfo *root, List *aggrefs)
{
	ListCell *cell;
	ListCell *arg;

	aggrefs = copyObject(aggrefs);
	foreach(cell, aggrefs)
	{
		if (!gpucol_is_checksum(lfirst_node(Aggref, cell)->aggfnoid))
			continue;
		foreach(arg, lfirst_node(Aggref, cell)->args)
			lfirst_node(TargetEntry, arg)->expr =
				row_of_columns(root, lfirst_node(TargetEntry, arg)->expr);
	}
	return aggrefs;
}

static bool
specify(const Grouping *grouping, Attempt *attempt, GpucolCompiler *judge)
{
	ListCell *cell;

	foreach(cell, grouping->keys)
	{
		Node *key = lfirst(cell);
		bool  whole = !attempt->feeds || gpucol_compiles((Expr *) key);

		attempt->final_keys = lappend(attempt->final_keys,
									  whole ? device_key(attempt, key) : split_key(key, attempt));
		attempt->finer |= !whole || !gpucol_equality_is_exact((Expr *) key);
	}

	/* With any key at all, no rows make no groups. */
	if (grouping->keys != NIL && attempt->device_keys == NIL)
		attempt->device_keys = list_make1(makeBoolConst(true, false));
	attempt->finer |= list_length(attempt->device_keys) != list_length(grouping->keys);
	attempt->aggrefs =
		attempt->feeds ? spell_out_checksums(grouping->root, grouping->aggrefs) : grouping->aggrefs;
	attempt->spec = gpucol_specify_groups(judge, attempt->device_keys, attempt->aggrefs);
	if (attempt->spec == NULL ||
		(attempt->feeds && !gpucol_compile_group_inputs(judge, attempt->spec)))
		attempt->why = gpucol_refusal_text(grouping->root, judge);
	else if (OidIsValid(attempt->spec->fingerprint) &&
			 gpucol_function_aclcheck(attempt->spec->fingerprint) != ACLCHECK_OK)
		attempt->why = "a checksum needs the EXECUTE privilege on fingerprint";
	return attempt->why == NULL;
}

static void
try_pages(const Grouping *grouping, Attempt *attempt)
{
	GpucolCompiler judge = gpucol_judge();
	List		  *columns;

	attempt->feeds = true;
	if (!specify(grouping, attempt, &judge))
		return;
	columns = list_concat_unique(
		NIL, pull_var_clause((Node *) attempt->spec->inputs, PVC_INCLUDE_PLACEHOLDERS));
	attempt->child = gpucol_feeding_path(grouping->root, grouping->input, columns, &attempt->work,
										 &attempt->why);
	attempt->work.kernel_ns +=
		grouping->input->rows * gpucol_judged_ns(&judge, attempt->work.length_factor);
}

static void
try_rows(const Grouping *grouping, Attempt *attempt)
{
	GpucolCompiler judge = gpucol_judge();

	attempt->work.only_once = gpucol_may_have_effects(grouping->root);
	if (specify(grouping, attempt, &judge))
		attempt->child = grouping->input->cheapest_total_path;
}

static Node *
refer_to_child(Node *node, void *child_exprs)
{
	Node *column =
		node != NULL && !IsA(node, Const) ? column_of(child_exprs, OUTER_VAR, node) : NULL;

	return column != NULL ? column : expression_tree_mutator(node, refer_to_child, child_exprs);
}

static List *
over_child(const Attempt *attempt, List *exprs)
{
	List *result = (List *) refer_to_child((Node *) exprs, attempt->child->pathtarget->exprs);

	fix_opfuncids((Node *) result);
	return result;
}

static CustomPath *
make_grouper_path(const Grouping *grouping, const Attempt *attempt, const Path *rival)
{
	CustomPath	 *path = gpucol_make_path(grouping->output, grouping->target, NIL);
	List		 *top_exprs = NIL;
	List		 *top = NIL;
	double		  top_rows;
	GpucolPlace	  place;
	GpucolGrouper grouper = {.root = grouping->root,
							 .input = grouping->input,
							 .child = attempt->child,
							 .spec = attempt->spec,
							 .keys = attempt->device_keys,
							 .query_keys = grouping->keys,
							 .finer = attempt->finer,
							 .feeds = attempt->feeds,
							 .work = attempt->work};
	double		  groups = gpucol_estimate_groups(&grouper, grouping->keys);

	grouper.work.slow_call_ns += gpucol_slow_grouping_ns(
		grouping->root, grouping->keys, grouping->aggrefs, grouping->input->rows, groups);
	path->path.rows = clamp_row_est(
		groups * clauselist_selectivity(grouping->root, grouping->having, 0, JOIN_INNER, NULL));
	if (grouping->may_prune && !attempt->finer && !attempt->spec->needs_merge)
		top = gpucol_find_top(grouping->root, &top_exprs, &top_rows);
	if (top != NIL)
		path->path.rows = Min(path->path.rows, top_rows);
	place = gpucol_cost_grouper(&grouper, rival, &path->path);

	fix_opfuncids((Node *) attempt->final_keys);
	path->custom_paths = list_make1(attempt->child);
	path->custom_private = list_concat(
		list_make5(makeInteger(place), makeInteger(attempt->feeds), top, top_exprs,
				   makeInteger(false)),
		list_concat(list_make4(over_child(attempt, attempt->device_keys), attempt->final_keys,
							   grouping->sort_operators, makeInteger(attempt->finer)),
					list_make3(over_child(attempt, attempt->aggrefs),
							   list_concat_copy(grouping->keys, grouping->aggrefs),
							   grouping->having)));
	return path;
}

static bool
is_index_scan(const Path *path)
{
	if (IsA(path, ProjectionPath))
		path = ((const ProjectionPath *) path)->subpath;
	return IsA(path, BitmapHeapPath) || IsA(path, TidPath) ||
		   (IsA(path, IndexPath) && ((const IndexPath *) path)->indexclauses != NIL);
}

/* Whether a foreign server does some of the grouping.  Doing it here would fetch all of its rows. */
static bool
groups_remotely(const Path *path)
{
	List	 *children = NIL;
	ListCell *cell;

	if (IsA(path, ForeignPath))
		return IS_UPPER_REL(path->parent);
	if (IsA(path, ProjectionPath))
		children = list_make1(((const ProjectionPath *) path)->subpath);
	else if (IsA(path, AppendPath))
		children = ((const AppendPath *) path)->subpaths;
	else if (IsA(path, MergeAppendPath))
		children = ((const MergeAppendPath *) path)->subpaths;
	foreach(cell, children)
	{
		if (groups_remotely(lfirst(cell)))
			return true;
	}
	return false;
}

void
gpucol_add_grouper_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output, bool distinct,
						List *having)
{
	Path	   *rival = gpucol_rival(output);
	bool		forced = gpucol_device_setting != GPUCOL_DEVICE_AUTO;
	Grouping	grouping = {.root = root,
							.input = input,
							.output = output,
							.target = rival->pathtarget,
							.having = having};
	List	   *clauses = distinct ? root->parse->distinctClause : root->parse->groupClause;
	const char *why =
		groups_remotely(rival) ? "a foreign server does it" : describe_grouping(&grouping, clauses);
	Attempt		pages = {.why = why};
	Attempt		rows = {.why = why};
	CustomPath *best = NULL;

	grouping.may_prune = distinct || root->parse->distinctClause == NIL;
	if (why == NULL)
	{
		try_pages(&grouping, &pages);
		try_rows(&grouping, &rows);
	}
	if (pages.child != NULL && !(forced && rows.child != NULL && is_index_scan(rows.child)))
		best = make_grouper_path(&grouping, &pages, rival);
	if (rows.child != NULL && (best == NULL || !forced))
	{
		CustomPath *path = make_grouper_path(&grouping, &rows, rival);

		best = best == NULL || path->path.total_cost < best->path.total_cost ? path : best;
	}

	if (pages.child != NULL)
		gpucol_forget_refusals(root, pages.child);
	else
		gpucol_note_refusal(root, output,
							best != NULL ? "the grouping straight from the table's pages" :
										   "the grouping",
							pages.why);
	if (best != NULL && forced && !IsA(rival, MinMaxAggPath))
	{
		output->pathlist = list_make1(best);
		output->partial_pathlist = NIL;
	}
	else if (best != NULL)
		gpucol_offer_path(root, best, rival, "the grouping");
}
