/*
 * scan.h
 *		GpucolScan's two kinds of node, and what their plans hold.
 *
 * A source reads one table's pages.  On its own it filters and projects them.
 * Under a grouper, with only Append, Result, SubqueryScan and joins that just
 * filter between, it puts its rows straight into the grouper's job, and returns only those that the
 * kernels left to PostgreSQL.  A grouper evaluates the keys and arguments of
 * whatever rows do reach it, from any child plan, and sends those in batches.
 */
#ifndef GPUCOL_SCAN_H
#define GPUCOL_SCAN_H

#include "commands/explain.h"
#include "nodes/extensible.h"

#include "compat.h"
#include "job.h"
#include "scan_aggregates.h"

#define GPUCOL_SCAN_NAME "GpucolScan"

/* The items of custom_private, in a path and in its plan. */
typedef enum GpucolPrivate
{
	GPUCOL_PRIVATE_PLACE, /* Integer: the preferred GpucolPlace */
	GPUCOL_PRIVATE_FEEDS, /* Integer: whether it is a source under a grouper, or a grouper over such */
	GPUCOL_PRIVATE_TOP, /* integer list: keep ties, then the rank option of each sort key; or NIL */
	GPUCOL_PRIVATE_TOP_EXPRS, /* LIMIT, OFFSET, sort keys; the plan has them first in custom_exprs instead */
	GPUCOL_PRIVATE_MAY_STOP, /* Integer: whether it is expected to be asked for only some of its rows */

	/* Only a grouper has the rest.  Its child's columns are OUTER_VARs. */
	GPUCOL_PRIVATE_DEVICE_KEYS,
	GPUCOL_PRIVATE_FINAL_KEYS,	   /* over the device's keys, as INNER_VARs */
	GPUCOL_PRIVATE_SORT_OPERATORS, /* OID list, for the final keys */
	GPUCOL_PRIVATE_FINER, /* Integer: whether the device's keys are finer than the final ones */
	GPUCOL_PRIVATE_AGGREFS,

	GPUCOL_PRIVATE_OUTPUTS, /* the query's own keys and Aggrefs; the plan has them in custom_scan_tlist instead */
	GPUCOL_PRIVATE_HAVING /* the plan has it in qual instead */
} GpucolPrivate;

#define gpucol_private(node, item) list_nth((node)->custom_private, GPUCOL_PRIVATE_##item)

/* Where the sort keys begin in those two items. */
#define GPUCOL_TOP_OPTIONS_AT 1
#define GPUCOL_TOP_KEYS_AT 2

extern const CustomPathMethods gpucol_path_methods;

extern void gpucol_install_scan(void);

/* What a grouper tells the sources below it. */
typedef struct GpucolFeed
{
	GpucolJob			  *job;
	const GpucolGroupSpec *spec;
	struct GpucolFinisher *finisher; /* takes results that are not the source's own */
} GpucolFeed;

/* A source, and the nodes between it and the grouper that have quals or columns of their own. */
typedef struct GpucolChain
{
	PlanState		   *node;
	struct GpucolChain *below; /* NULL at the source */
} GpucolChain;

extern Node *gpucol_create_source_state(CustomScan *plan);
extern Node *gpucol_create_grouper_state(CustomScan *plan);

/* Attach the feeding sources in a plan tree, and return them. */
extern List *gpucol_attach_sources(PlanState *child, const GpucolFeed *feed);

/* Make a source let go of its feed's job. */
extern void gpucol_stop_source(PlanState *source);

/* scan_program.c */

/* What a source leaves to the device.  One that feeds has no quals or columns of its own here. */
typedef struct GpucolSourceProgram
{
	GpucolProgram *program; /* outputs the row's id, then its columns if it projects */
	int			   nquals;	/* the first so many */
	bool		   projects;
	Bitmapset	  *awaited; /* as in GpucolCompiler */
} GpucolSourceProgram;

/* Unless executing, the programs are only fit to be described. */
extern GpucolSourceProgram gpucol_compile_source(CustomScanState *source, bool executing);

/* Reads the columns, and returns only the rows that it has to leave to PostgreSQL. */
extern GpucolProgram *gpucol_compile_prewarm(Relation relation, List *column_names);

/* Its program is NULL if it cannot be compiled after all. */
extern GpucolSourceProgram gpucol_compile_feed(const GpucolChain	 *chain,
											   const GpucolGroupSpec *spec);

/* The program that picks which finished groups come back. */
extern GpucolProgram *gpucol_compile_finish(CustomScanState *grouper, const GpucolGroupSpec *spec,
											bool executing);

/* scan_explain.c */
extern void gpucol_explain_device(CustomScanState *node, const GpucolPlace *used, ExplainState *es);
extern void gpucol_explain_exprs(CustomScanState *node, const char *label, List *exprs,
								 List *ancestors, ExplainState *es);
extern void gpucol_explain_top(const GpucolProgram *program, ExplainState *es);
extern void gpucol_explain_usage(const GpucolJobUsage *usage, ExplainState *es);
extern void gpucol_add_usage(GpucolJobUsage *total, const GpucolJob *job);

#endif
