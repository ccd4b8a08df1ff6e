/*
 * scan_explain.c
 *		What both kinds of GpucolScan show in EXPLAIN.
 *
 * Expressions are deparsed from the plan, so a parameter never shows its value.
 */
#include "postgres.h"

#include "utils/ruleutils.h"

#include "scan.h"
#include "settings.h"

void
gpucol_explain_device(CustomScanState *node, const GpucolPlace *used, ExplainState *es)
{
	GpucolPlace place = intVal(gpucol_private((const CustomScan *) node->ss.ps.plan, PLACE));

	if (gpucol_device_setting != GPUCOL_DEVICE_AUTO)
		place = gpucol_device_setting == GPUCOL_DEVICE_GPU ? GPUCOL_ON_GPU : GPUCOL_ON_CPU;
	ExplainPropertyText("Device", gpucol_place_name(used != NULL ? *used : place), es);
}

void
gpucol_explain_exprs(CustomScanState *node, const char *label, List *exprs, List *ancestors,
					 ExplainState *es)
{
	List *context = set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
	bool qualify = es->verbose || (gpucol_explained_tables(es) > 1 && outerPlanState(node) != NULL);
	List	 *texts = NIL;
	ListCell *cell;

	foreach(cell, exprs)
		texts = lappend(texts, deparse_expression(lfirst(cell), context, qualify, false));
	if (texts != NIL)
		ExplainPropertyList(label, texts, es);
}

void
gpucol_explain_top(const GpucolProgram *program, ExplainState *es)
{
	if (program->nranks > 0)
		ExplainPropertyUInteger("Top-N", NULL, program->limit, es);
}

void
gpucol_add_usage(GpucolJobUsage *total, const GpucolJob *job)
{
	GpucolJobUsage usage = gpucol_job_usage(job);

	total->rows += usage.rows;
	total->bytes_sent += usage.bytes_sent;
	total->bytes_received += usage.bytes_received;
	total->engine_ms += usage.engine_ms;
	total->wait_ms += usage.wait_ms;
}

void
gpucol_explain_usage(const GpucolJobUsage *usage, ExplainState *es)
{
	ExplainPropertyUInteger("Device Rows", NULL, usage->rows, es);
	ExplainPropertyUInteger("Bytes Sent", NULL, usage->bytes_sent, es);
	ExplainPropertyUInteger("Bytes Received", NULL, usage->bytes_received, es);
	if (!es->timing)
		return;
	ExplainPropertyFloat("Device Time", "ms", usage->engine_ms, 3, es);
	ExplainPropertyFloat("Wait Time", "ms", usage->wait_ms, 3, es);
}
