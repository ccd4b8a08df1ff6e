/*
 * scan_planner.h
 *		What the parts of GpucolScan's planning share.
 */
#ifndef GPUCOL_SCAN_PLANNER_H
#define GPUCOL_SCAN_PLANNER_H

#include "nodes/pathnodes.h"

#include "scan.h"

/* The work that a path would give the device, summed over its tables. */
typedef struct GpucolWork
{
	double tables;
	double pages;
	double streamed_pages; /* to the GPU: those that are not resident */
	double pages_per_reader;
	double length_factor; /* for the costs of operations on these tables' strings */
	double kernel_ns;	  /* on one CPU core */
	double avoided_ns;	  /* of that, for tables that the rival does not read row by row */
	double rival_only_ns; /* what the rival spends besides, as a kernel would: on spilling */
	double slow_call_ns;  /* the rival's, by scan_call_cost.c */
	double cpu_helpers;	  /* launched, were it on the CPU */
	double pages_per_cpu;
	double backend_ns;	/* wherever the kernels run */
	double cpu_only_ns; /* more of that, were they on the CPU */
	bool   only_once;	/* it could not be done again if the GPU were lost */
} GpucolWork;

/* scan_judge.c */

/* A compiler that only judges and costs expressions. */
extern GpucolCompiler gpucol_judge(void);
extern bool			  gpucol_compiles(Expr *expr);

/* The CPU's time for a row of all that the judge has been given as outputs and filters. */
extern double gpucol_judged_ns(const GpucolCompiler *judge, double length_factor);

/* The order that PostgreSQL's own nodes give quals, which decides whether one guards another. */
extern List *gpucol_in_execution_order(PlannerInfo *root, List *quals);

/* Whether the query could tell a value that the device returns from the one that is stored. */
extern bool gpucol_sees_storage(const PlannerInfo *root);

/* Whether running some part of a query level twice could be noticed. */
extern bool gpucol_may_have_effects(const PlannerInfo *root);

/* ORDER BY ... LIMIT as GPUCOL_PRIVATE_TOP and its expressions, or NIL.  *rows is its estimate. */
extern List *gpucol_find_top(PlannerInfo *root, List **exprs, double *rows);

/* scan_refusals.c: these do nothing, or little, unless the user asked why. */

/* What a judge refused and why, as a phrase. */
extern const char *gpucol_refusal_text(PlannerInfo *root, const GpucolCompiler *judge);

/* A table's name is added to the part. */
extern void gpucol_note_refusal(PlannerInfo *root, const RelOptInfo *rel, const char *part,
								const char *why);

/* Drop what was noted of the tables that a grouper can read by this path. */
extern void gpucol_forget_refusals(PlannerInfo *root, const Path *feeding);

/* A query level has all of its paths. */
extern void gpucol_report_refusals(PlannerInfo *root);

/* scan_call_cost.c: for one row of expressions, for all of a table's rows that reach its quals, and for a whole grouping. */
extern double gpucol_slow_calls_ns(PlannerInfo *root, Node *exprs);
extern double gpucol_slow_quals_ns(PlannerInfo *root, const RelOptInfo *rel, List *quals);
extern double gpucol_slow_grouping_ns(PlannerInfo *root, List *keys, List *aggrefs, double rows,
									  double groups);

/* scan_cost.c */
extern void gpucol_add_table_work(GpucolWork *work, PlannerInfo *root, RelOptInfo *rel, List *quals,
								  List *exprs, const GpucolCompiler *judge);
extern Cost gpucol_cost_of_ns(double ns);

/* Whether a path that reads input and costs this much takes longer than ours would to start. */
extern bool gpucol_outlasts_start(PlannerInfo *root, const RelOptInfo *input, Cost cost);

/* The share of a path's time that its cost accounts for, if its processes spend so much more. */
extern double gpucol_charged_share(const Path *path, double uncharged_ns);

/* The cost of the work at the better place.  rival is the path to beat. */
extern Cost gpucol_cost_work(const GpucolWork *work, const Path *rival, GpucolPlace *place);

/* scan_join_cost.c: for the paths that have just been made of these two sides by this type of join. */
extern void gpucol_charge_serial_joins(RelOptInfo *join, const RelOptInfo *outer,
									   const RelOptInfo *inner, JoinType type);

/* scan_grouper_cost.c */
typedef struct GpucolGrouper
{
	PlannerInfo			  *root;
	const RelOptInfo	  *input;
	const Path			  *child;
	const GpucolGroupSpec *spec;
	List				  *keys; /* the device's */
	List				  *query_keys;
	bool				   finer;
	bool				   feeds;
	GpucolWork			   work; /* of its sources */
} GpucolGrouper;

extern double gpucol_estimate_groups(const GpucolGrouper *grouper, List *keys);

/* Sets the costs of a path that has its rows and target. */
extern GpucolPlace gpucol_cost_grouper(const GpucolGrouper *grouper, const Path *rival, Path *path);

/* scan_source_paths.c */
extern void gpucol_add_source_path(PlannerInfo *root, RelOptInfo *rel);

/* A source that computes a query's whole result, which only the last stage of planning can cost. */
extern void gpucol_add_projecting_path(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *output);

/* Sources that feed a grouper these expressions of rel, or NULL and why not. */
extern Path *gpucol_feeding_path(PlannerInfo *root, RelOptInfo *rel, List *exprs, GpucolWork *work,
								 const char **why);

/* scan_grouper_paths.c */
extern void gpucol_add_grouper_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
									bool distinct, List *having);

/* scan_plan.c */
extern CustomPath *gpucol_make_path(RelOptInfo *rel, PathTarget *target, List *private_items);

/* Add a path if it is cheaper than the rival, or else say that it is not. */
extern void gpucol_offer_path(PlannerInfo *root, CustomPath *path, const Path *rival,
							  const char *part);

/* The cheapest of a relation's paths so far that needs no parameter, or NULL. */
extern Path *gpucol_rival(const RelOptInfo *rel);

#endif
