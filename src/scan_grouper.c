/*
 * scan_grouper.c
 *		The GpucolScan node that groups and aggregates.
 *
 * It takes all of its input before it returns a group, so if the GPU is lost it
 * can start over on the CPU.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/tlist.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "batch_builder.h"
#include "compat.h"
#include "datum.h"
#include "scan_finish.h"

typedef struct GrouperState
{
	CustomScanState	  base;
	const CustomScan *plan;
	GpucolGroupSpec	 *spec;
	bool			  finer;
	GpucolFeed		  feed; /* its job is NULL until an execution starts */
	List			 *sources;

	/* For rows that come from the child. */
	int			 ninputs;
	List		*inputs;
	GpucolType	*types;
	Datum		*datums;
	GpucolValue *values;
	ExprContext *input_context;

	/* One execution. */
	MemoryContext		memory;
	GpucolBatchBuilder *pending;

	/* For EXPLAIN. */
	bool			has_run;
	GpucolPlace		place;
	GpucolJobUsage	usage;
	uint64			child_rows;
	GpucolFinishing finishing;
} GrouperState;

static void
check_privilege(const Aggref *aggref)
{
	AclResult result = gpucol_function_aclcheck(aggref->aggfnoid);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_AGGREGATE, get_func_name(aggref->aggfnoid));
	InvokeFunctionExecuteHook(aggref->aggfnoid);
}

static void
begin_grouper(CustomScanState *node, EState *estate, int eflags)
{
	GrouperState	 *state = (GrouperState *) node;
	const CustomScan *plan = state->plan = (const CustomScan *) node->ss.ps.plan;
	GpucolCompiler	  compiler = {};
	GpucolGroupSpec	 *spec = state->spec = gpucol_specify_groups(
		&compiler, gpucol_private(plan, DEVICE_KEYS), gpucol_private(plan, AGGREFS));

	if (spec == NULL)
		elog(ERROR, "a planned grouping cannot be done: %s", compiler.refusal);
	for (int i = 0; i < spec->naggregates; i++)
		check_privilege(spec->aggregates[i].aggref);

	/* For the privileges on their functions, which are checked even if no row comes. */
	(void) ExecInitExprList(gpucol_private(plan, FINAL_KEYS), NULL);
	state->finer = intVal(gpucol_private(plan, FINER));
	spec->grouping.identical_keys = state->finer ? PG_UINT32_MAX : 0;

	outerPlanState(node) =
		ExecInitNode(outerPlan(plan), estate,
					 eflags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK));
	state->feed = (GpucolFeed){.spec = spec};
	if (intVal(gpucol_private(plan, FEEDS)))
		state->sources = gpucol_attach_sources(outerPlanState(node), &state->feed);

	state->ninputs = list_length(spec->inputs);
	state->inputs = ExecInitExprList(spec->inputs, &node->ss.ps);
	state->types = palloc(state->ninputs * sizeof(GpucolType));
	state->datums = palloc(state->ninputs * sizeof(Datum));
	state->values = palloc(state->ninputs * sizeof(GpucolValue));
	for (int i = 0; i < state->ninputs; i++)
		(void) gpucol_type_of(list_nth_oid(spec->input_types, i), &state->types[i]);
	state->input_context = CreateExprContext(estate);

	state->memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpucol grouper", ALLOCSET_DEFAULT_SIZES);
}

/* The job is the execution's from now on. */
static void
start(GrouperState *state, GpucolJob *job)
{
	MemoryContext caller = MemoryContextSwitchTo(state->memory);

	state->feed.job = job;
	state->feed.finisher = gpucol_finisher_begin(&state->base, state->spec, job);
	state->pending = gpucol_batch_create(state->ninputs, state->types);
	state->has_run = true;
	state->place = gpucol_job_place(job);
	MemoryContextSwitchTo(caller);
}

static void
stop(GrouperState *state)
{
	ListCell *cell;

	foreach(cell, state->sources)
		gpucol_stop_source(lfirst(cell));
	if (state->feed.job != NULL)
	{
		gpucol_add_finishing(&state->finishing, state->feed.finisher);
		gpucol_finisher_end(state->feed.finisher);
		gpucol_add_usage(&state->usage, state->feed.job);
		gpucol_job_close(state->feed.job);
	}
	state->feed.job = NULL;
	MemoryContextReset(state->memory);
}

static void
send_pending(GrouperState *state)
{
	const GpucolBatch *batch;

	if (gpucol_batch_rows(state->pending) == 0)
		return;
	batch = gpucol_batch_finish(state->pending);
	gpucol_job_send(state->feed.job,
					state->sources != NIL ? GPUCOL_MESSAGE_REGROUP : GPUCOL_MESSAGE_GROUP_INPUT,
					batch, batch->size);
	gpucol_batch_reset(state->pending);
	gpucol_finisher_drain(state->feed.finisher);
}

static void
add_child_row(GrouperState *state, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(state->input_context->ecxt_per_tuple_memory);
	bool		  usable = true;

	ResetExprContext(state->input_context);
	state->input_context->ecxt_outertuple = slot;
	for (int i = 0; i < state->ninputs; i++)
	{
		GpucolValue *value = &state->values[i];
		bool		 isnull;

		state->datums[i] = ExecEvalExpr(list_nth(state->inputs, i), state->input_context, &isnull);
		*value =
			gpucol_from_datum(list_nth_oid(state->spec->input_types, i), state->datums[i], isnull);
		if (value->state == GPUCOL_VALID &&
			!gpucol_can_use(list_nth_int(state->spec->uses, i), state->types[i], *value))
			value->state = GPUCOL_RECHECK;
		usable &= value->state != GPUCOL_RECHECK;
	}
	MemoryContextSwitchTo(caller);

	state->child_rows++;
	if (usable && !gpucol_row_is_long(state->values, state->ninputs))
		gpucol_batch_add_row(state->pending, state->values);
	else
		gpucol_finisher_add_row(state->feed.finisher, state->datums, state->values);
	if (gpucol_batch_is_full(state->pending))
		send_pending(state);
}

/* False if the job was lost. */
static bool
try_to_fill(GrouperState *state, GpucolJob *job)
{
	start(state, job);
	while (!gpucol_job_is_lost(job))
	{
		TupleTableSlot *slot = ExecProcNode(outerPlanState(state));

		if (TupIsNull(slot))
			break;
		add_child_row(state, slot);
	}
	send_pending(state);
	if (!gpucol_job_is_lost(job))
		gpucol_finisher_finish(state->feed.finisher);
	return !gpucol_job_is_lost(job);
}

static void
fill_groups(GrouperState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->base.ss.ps.state->es_query_cxt);

	GpucolJob *job = gpucol_job_open_retryable(intVal(gpucol_private(state->plan, PLACE)));

	if (!try_to_fill(state, job))
	{
		job = gpucol_job_open_retry(job);
		stop(state);
		ExecReScan(outerPlanState(state));
		(void) try_to_fill(state, job);
	}
	MemoryContextSwitchTo(caller);
}

static TupleTableSlot *
next_group(ScanState *node)
{
	GrouperState   *state = (GrouperState *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);
	if (state->feed.job == NULL)
		fill_groups(state);
	return gpucol_finisher_next(state->feed.finisher, slot->tts_values, slot->tts_isnull) ?
			   ExecStoreVirtualTuple(slot) :
			   slot;
}

/*
 * Not ExecScan(): while a concurrently updated row is rechecked, older minor
 * releases take a scan of no table for a join that has no more than that row.
 */
static TupleTableSlot *
exec_grouper(CustomScanState *node)
{
	PlanState *plan = &node->ss.ps;

	for (;;)
	{
		TupleTableSlot *group;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(plan->ps_ExprContext);
		group = plan->ps_ExprContext->ecxt_scantuple = next_group(&node->ss);
		if (TupIsNull(group))
			return NULL;
		if (ExecQual(plan->qual, plan->ps_ExprContext))
			return plan->ps_ProjInfo != NULL ? ExecProject(plan->ps_ProjInfo) : group;
		InstrCountFiltered1(node, 1);
	}
}

static void
end_grouper(CustomScanState *node)
{
	stop((GrouperState *) node);
	ExecEndNode(outerPlanState(node));
}

static void
rescan_grouper(CustomScanState *node)
{
	stop((GrouperState *) node);
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static void
explain_grouper(CustomScanState *node, List *ancestors, ExplainState *es)
{
	GrouperState		*state = (GrouperState *) node;
	List				*outputs = get_tlist_exprs(state->plan->custom_scan_tlist, true);
	int					 nkeys = list_length(gpucol_private(state->plan, FINAL_KEYS));
	GpucolJobUsage		 usage = state->usage;
	GpucolFinishing		 finishing = state->finishing;
	const GpucolProgram *finish = NULL;

	finishing.merged |= state->finer || state->spec->needs_merge;
	if (state->feed.job != NULL)
	{
		gpucol_add_usage(&usage, state->feed.job);
		gpucol_add_finishing(&finishing, state->feed.finisher);
		finish = gpucol_finisher_program(state->feed.finisher);
	}

	gpucol_explain_device(node, state->has_run ? &state->place : NULL, es);
	gpucol_explain_exprs(node, "Group Key", list_truncate(list_copy(outputs), nkeys), ancestors,
						 es);
	gpucol_explain_exprs(node, "Aggregates", list_copy_tail(outputs, nkeys), ancestors, es);
	ExplainPropertyText("Input", intVal(gpucol_private(state->plan, FEEDS)) ? "pages" : "rows", es);
	ExplainPropertyText("Finished By", finishing.merged ? "PostgreSQL" : "device", es);
	if (!finishing.merged)
		gpucol_explain_top(
			finish != NULL ? finish : gpucol_compile_finish(node, state->spec, false), es);
	if (!es->analyze)
		return;

	gpucol_explain_usage(&usage, es);
	ExplainPropertyUInteger("Child Rows", NULL, state->child_rows, es);
	ExplainPropertyUInteger("Partial Groups", NULL, finishing.partial_groups, es);
}

static const CustomExecMethods grouper_methods = {.CustomName = GPUCOL_SCAN_NAME,
												  .BeginCustomScan = begin_grouper,
												  .ExecCustomScan = exec_grouper,
												  .EndCustomScan = end_grouper,
												  .ReScanCustomScan = rescan_grouper,
												  .ExplainCustomScan = explain_grouper};

Node *
gpucol_create_grouper_state(CustomScan *plan)
{
	GrouperState *state = palloc0(sizeof(GrouperState));

	NodeSetTag(state, T_CustomScanState);
	state->base.methods = &grouper_methods;
	return (Node *) state;
}
