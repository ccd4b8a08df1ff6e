/*
 * scan_source.c
 *		The GpucolScan node that reads a table.
 *
 * It works in rounds: send some blocks, take all of their results, then return
 * those rows in the table's order.  A row that the device did not finish is
 * fetched again by its id.
 *
 * Unless it feeds a grouper, each round goes on from the block where the last
 * one ended.  So a cursor can turn round anywhere, and if the GPU is lost the
 * CPU can take over from the start of the round.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "datum.h"
#include "heap_reader.h"
#include "scan_finish.h"
#include "scan_join.h"
#include "scan_round.h"
#include "scan_stepper.h"
#include "settings.h"

/* Rounds grow, so that a LIMIT is met early and yet a long scan has few. */
#define FIRST_ROUND_BLOCKS 64
#define ROUND_GROWTH 16

/* On the CPU a round costs little, and blocks that no one wanted cost more. */
#define CAREFUL_GROWTH 2

/* Until a row has made PostgreSQL run a subquery, all that need it fall back, so rounds are shorter. */
#define AWAITING_GROWTH 2
#define MAX_AWAITING_BLOCKS 32768

/* In batches: the results that a round on the GPU aims at, and those at which it starts over with fewer blocks. */
#define ROUND_BATCHES 2
#define MAX_ROUND_BATCHES 4
#define ROUND_SHRINKAGE 4

typedef struct SourceState
{
	CustomScanState	   base;
	TupleTableSlot	  *fetched;
	List			  *output_types;
	const GpucolFeed  *feed; /* NULL on its own */
	const GpucolChain *chain;

	/* One execution. */
	MemoryContext		 memory;
	GpucolJob			*job;
	bool				 owns_job;
	GpucolReader		*reader;
	GpucolSourceProgram	 taken;
	GpucolRound			*round;
	BlockNumber			 round_blocks;
	GpucolReaderProgress began;	   /* the reader's, as the round began */
	uint64				 job_rows; /* the same */
	GpucolStepper		 stepper;
	bool				 stepping; /* a cursor has turned round */

	/* For EXPLAIN. */
	bool		   has_run;
	GpucolPlace	   place;
	GpucolJobUsage usage;
	uint64		   resident_rows;
	uint64		   streamed_rows;
	uint64		   fallback_rows;
	int			   helpers;
} SourceState;

static void
begin_source(CustomScanState *node, EState *estate, int eflags)
{
	SourceState *state = (SourceState *) node;
	ListCell	*cell;

	state->fetched = table_slot_create(node->ss.ss_currentRelation, &estate->es_tupleTable);
	state->memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpucol source", ALLOCSET_DEFAULT_SIZES);
	foreach(cell, node->ss.ps.plan->targetlist)
		state->output_types =
			lappend_oid(state->output_types,
						getBaseType(exprType((Node *) lfirst_node(TargetEntry, cell)->expr)));
}

static GpucolSourceProgram
compile(SourceState *state)
{
	return state->owns_job ? gpucol_compile_source(&state->base, true) :
							 gpucol_compile_feed(state->chain, state->feed->spec);
}

static BlockNumber
first_round_blocks(const SourceState *state)
{
	if (state->taken.awaited != NULL)
		return 1;
	return state->owns_job && state->taken.program->nranks == 0 ? FIRST_ROUND_BLOCKS :
																  MaxBlockNumber;
}

static BlockNumber
next_round_blocks(const SourceState *state, BlockNumber blocks_done)
{
	double blocks = state->round_blocks;
	double size = (double) gpucol_round_size(state->round);
	bool   careful = state->place == GPUCOL_ON_CPU &&
					 intVal(gpucol_private((const CustomScan *) state->base.ss.ps.plan, MAY_STOP));

	blocks = state->taken.awaited != NULL ?
				 Min(blocks * AWAITING_GROWTH, MAX_AWAITING_BLOCKS) :
				 Min(blocks * (careful ? CAREFUL_GROWTH : ROUND_GROWTH), MaxBlockNumber);
	if (state->owns_job && state->place == GPUCOL_ON_GPU && size > 0)
		blocks = Min(blocks, (double) gpucol_kilobytes(gpucol_batch_size) * ROUND_BATCHES / size *
								 blocks_done);
	return (BlockNumber) Max(blocks, 1);
}

static void
begin_reading(SourceState *state)
{
	state->place = gpucol_job_place(state->job);
	if (state->owns_job)
		gpucol_job_fetch_into(state->job, gpucol_round_room, state->round);
	state->reader =
		gpucol_reader_begin(state->base.ss.ss_currentRelation, state->base.ss.ps.state->es_snapshot,
							state->job, state->taken.program, GPUCOL_TO_QUERY);
}

static void
start(SourceState *state)
{
	const CustomScan *plan = (const CustomScan *) state->base.ss.ps.plan;
	MemoryContext	  caller = MemoryContextSwitchTo(state->memory);

	state->owns_job = state->feed == NULL;
	state->taken = compile(state);
	if (state->taken.program == NULL)
	{
		state->owns_job = true;
		state->taken = compile(state);
	}
	state->job = state->owns_job ? gpucol_job_open_retryable(intVal(gpucol_private(plan, PLACE))) :
								   state->feed->job;
	state->round_blocks = first_round_blocks(state);
	state->round = gpucol_round_create();
	state->has_run = true;
	begin_reading(state);
	MemoryContextSwitchTo(caller);
}

static void
move_to_cpu(SourceState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->memory);
	GpucolJob	 *lost = state->job;

	gpucol_reader_end(state->reader);
	state->job = gpucol_job_open_retry(lost);
	gpucol_add_usage(&state->usage, lost);
	gpucol_job_close(lost);
	begin_reading(state);
	MemoryContextSwitchTo(caller);
}

/* If the values make the program too long, the old one stays: it is slower, but right. */
static void
use_new_parameters(SourceState *state)
{
	MemoryContext		caller = MemoryContextSwitchTo(state->memory);
	GpucolSourceProgram better = compile(state);

	state->taken.awaited = NULL;
	if (better.program != NULL)
	{
		state->taken = better;
		gpucol_reader_change_program(state->reader, better.program);
	}
	state->round_blocks = first_round_blocks(state);
	MemoryContextSwitchTo(caller);
}

void
gpucol_stop_source(PlanState *source)
{
	SourceState *state = (SourceState *) source;

	if (state->reader != NULL)
		gpucol_reader_end(state->reader);
	if (state->job != NULL && state->owns_job)
	{
		gpucol_add_usage(&state->usage, state->job);
		gpucol_job_close(state->job);
	}
	state->reader = NULL;
	state->job = NULL;
	ExecClearTuple(state->fetched);
	ExecClearTuple(state->base.ss.ss_ScanTupleSlot);
	gpucol_reset_stepper(&state->stepper);
	state->stepping = false;
	MemoryContextReset(state->memory);
}

static void
take_result(void *source, const GpucolBatch *result)
{
	SourceState *state = source;

	if (result->kind == GPUCOL_BATCH_ROWS || result->kind == GPUCOL_BATCH_RECHECKS)
		gpucol_round_add(state->round, result);
	else
		gpucol_finisher_add_batch(state->feed->finisher, result);
}

static void
begin_round(SourceState *state)
{
	gpucol_round_clear(state->round);
	state->began = gpucol_reader_progress(state->reader);
	state->job_rows = gpucol_job_usage(state->job).rows;
}

static void
restart_round(SourceState *state)
{
	gpucol_reader_seek(state->reader, state->began.blocks_done);
	begin_round(state);
}

/* Resident and streamed blocks come in no order, so a round that has some of its blocks needs them all. */
static bool
fill_round(SourceState *state)
{
	while (gpucol_reader_advance(state->reader, state->round_blocks, take_result, state))
	{
		GpucolReaderProgress progress = gpucol_reader_progress(state->reader);
		BlockNumber			 nblocks = progress.blocks_reached - progress.blocks_done;

		if (gpucol_job_is_lost(state->job) && !state->owns_job)
			return false;
		if (gpucol_job_is_lost(state->job))
		{
			move_to_cpu(state);
			restart_round(state);
		}
		else if (!state->owns_job || !progress.scattered)
			return true;
		else if (nblocks > 1 && gpucol_round_size(state->round) >
									gpucol_kilobytes(gpucol_batch_size) * MAX_ROUND_BATCHES)
		{
			state->round_blocks = Max(nblocks / ROUND_SHRINKAGE, 1);
			restart_round(state);
		}
	}
	return false;
}

static bool
run_round(SourceState *state)
{
	GpucolReaderProgress progress;
	uint64				 returned_rows;
	uint64				 rows;
	uint64				 resident_rows;

	begin_round(state);
	ExecClearTuple(state->fetched);
	if (gpucol_reader_is_idle(state->reader) &&
		gpucol_any_arrived(state->taken.awaited, state->base.ss.ps.state))
		use_new_parameters(state);
	if (!fill_round(state))
	{
		gpucol_round_clear(state->round);
		return false;
	}
	returned_rows = gpucol_round_sort(state->round);
	progress = gpucol_reader_progress(state->reader);
	state->round_blocks = next_round_blocks(state, progress.blocks_done - state->began.blocks_done);

	rows = gpucol_job_usage(state->job).rows - state->job_rows;
	resident_rows = progress.resident_rows - state->began.resident_rows;
	state->helpers = Max(state->helpers, progress.most_helpers);
	state->resident_rows += resident_rows;
	state->streamed_rows += rows - resident_rows;
	if (state->owns_job && state->taken.program->nranks == 0)
		InstrCountFiltered1(state, rows - returned_rows);
	return true;
}

static TupleTableSlot *
device_row(SourceState *state, const GpucolBatch *batch, uint32 row)
{
	PlanState	   *node = &state->base.ss.ps;
	TupleTableSlot *scanned = state->base.ss.ss_ScanTupleSlot;
	TupleTableSlot *slot = ExecClearTuple(node->ps_ResultTupleSlot);
	MemoryContext	caller = MemoryContextSwitchTo(node->ps_ExprContext->ecxt_per_tuple_memory);

	gpucol_read_datums(batch, row, 1, list_length(state->output_types), state->output_types,
					   slot->tts_values, slot->tts_isnull);
	MemoryContextSwitchTo(caller);

	/* WHERE CURRENT OF looks here. */
	if (TupIsNull(scanned))
		ExecStoreAllNullTuple(scanned);
	gpucol_read_row_id(batch, row, &scanned->tts_tid);
	scanned->tts_tableOid = RelationGetRelid(state->base.ss.ss_currentRelation);
	return ExecStoreVirtualTuple(slot);
}

/* NULL if the row does not pass the quals. */
static TupleTableSlot *
evaluate_fetched(SourceState *state, bool passed_quals)
{
	ScanState	   *node = &state->base.ss;
	TupleTableSlot *scanned = ExecClearTuple(node->ss_ScanTupleSlot);
	int				natts = scanned->tts_tupleDescriptor->natts;

	/* A CustomScan's expressions are compiled for a virtual slot. */
	memcpy(scanned->tts_values, state->fetched->tts_values, natts * sizeof(Datum));
	memcpy(scanned->tts_isnull, state->fetched->tts_isnull, natts * sizeof(bool));
	scanned->tts_tid = state->fetched->tts_tid;
	scanned->tts_tableOid = state->fetched->tts_tableOid;
	node->ps.ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(scanned);

	if (!passed_quals && !ExecQual(node->ps.qual, node->ps.ps_ExprContext))
	{
		InstrCountFiltered1(node, 1);
		return NULL;
	}
	return node->ps.ps_ProjInfo != NULL ? ExecProject(node->ps.ps_ProjInfo) : scanned;
}

static TupleTableSlot *
fetched_row(SourceState *state, const GpucolBatch *batch, uint32 row, bool was_left)
{
	PlanState	   *node = &state->base.ss.ps;
	MemoryContext	caller = MemoryContextSwitchTo(node->ps_ExprContext->ecxt_per_tuple_memory);
	ItemPointerData id;

	gpucol_read_row_id(batch, row, &id);
	gpucol_reader_fetch(state->reader, &id, state->fetched, was_left);
	MemoryContextSwitchTo(caller);
	return evaluate_fetched(state,
							!was_left && state->taken.nquals == list_length(node->plan->qual));
}

static GpucolState
row_state(const GpucolBatch *batch, uint32 row)
{
	GpucolColumn last = gpucol_batch_view(batch, batch, batch->ncolumns - 1);

	return (GpucolState) gpucol_load_as(&last, GPUCOL_BOOL, row).word;
}

static TupleTableSlot *
finish_row(SourceState *state, const GpucolBatch *batch, uint32 row)
{
	bool recheck = batch->kind == GPUCOL_BATCH_RECHECKS || row_state(batch, row) != GPUCOL_VALID;

	if (!recheck && state->taken.projects)
		return device_row(state, batch, row);
	if (recheck)
	{
		gpucol_job_count_fallback(state->job, 1);
		state->fallback_rows++;
	}
	return fetched_row(state, batch, row, recheck);
}

static TupleTableSlot *
next_stepped_row(SourceState *state)
{
	TupleTableSlot *slot = NULL;

	state->stepping = true;
	while (slot == NULL)
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(state->base.ss.ps.ps_ExprContext);
		if (!gpucol_step(&state->stepper, &state->base.ss, state->fetched))
			return ExecClearTuple(state->base.ss.ss_ScanTupleSlot);
		slot_getallattrs(state->fetched);
		slot = evaluate_fetched(state, false);
	}
	return slot;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	SourceState	   *state = (SourceState *) node;
	TupleTableSlot *slot = NULL;

	if (state->stepping || ScanDirectionIsBackward(node->ss.ps.state->es_direction))
		return next_stepped_row(state);
	if (state->job == NULL)
		start(state);
	while (slot == NULL)
	{
		uint32			   row;
		const GpucolBatch *batch = gpucol_round_next(state->round, &row);

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(node->ss.ps.ps_ExprContext);
		if (batch == NULL)
		{
			if (run_round(state))
				continue;
			state->stepper = (GpucolStepper){.past_end = true};
			return ExecClearTuple(node->ss.ss_ScanTupleSlot);
		}
		slot = finish_row(state, batch, row);
		if (slot != NULL)
			gpucol_read_row_id(batch, row, &state->stepper.at);
	}
	return slot;
}

static void
stop(CustomScanState *node)
{
	gpucol_stop_source(&node->ss.ps);
}

static void
explain_source(CustomScanState *node, List *ancestors, ExplainState *es)
{
	SourceState	  *state = (SourceState *) node;
	List		  *quals = node->ss.ps.plan->qual;
	GpucolJobUsage usage = state->usage;

	if (state->feed == NULL)
	{
		GpucolSourceProgram taken =
			state->job != NULL ? state->taken : gpucol_compile_source(node, false);

		gpucol_explain_device(node, state->has_run ? &state->place : NULL, es);
		quals = list_truncate(list_copy(quals), taken.nquals);
		ExplainPropertyText("Projection", taken.projects ? "device" : "PostgreSQL", es);
		gpucol_explain_top(taken.program, es);
	}
	if (quals != NIL)
		gpucol_explain_exprs(node, "Device Filter", list_make1(make_ands_explicit(quals)),
							 ancestors, es);
	if (!es->analyze)
		return;

	if (state->job != NULL && state->owns_job)
		gpucol_add_usage(&usage, state->job);
	if (state->feed == NULL)
		gpucol_explain_usage(&usage, es);
	ExplainPropertyUInteger("Resident Rows", NULL, state->resident_rows, es);
	ExplainPropertyUInteger("Streamed Rows", NULL, state->streamed_rows, es);
	ExplainPropertyUInteger("Fallback Rows", NULL, state->fallback_rows, es);
	ExplainPropertyInteger("Helpers Launched", NULL, state->helpers, es);
}

static const CustomExecMethods source_methods = {.CustomName = GPUCOL_SCAN_NAME,
												 .BeginCustomScan = begin_source,
												 .ExecCustomScan = next_row,
												 .EndCustomScan = stop,
												 .ReScanCustomScan = stop,
												 .ExplainCustomScan = explain_source};

Node *
gpucol_create_source_state(CustomScan *plan)
{
	SourceState *state = palloc0(sizeof(SourceState));

	NodeSetTag(state, T_CustomScanState);
	state->base.methods = &source_methods;
	return (Node *) state;
}

/* above lists the nodes passed on the way down, nearest first. */
static List *
attach_below(PlanState *node, List *above, const GpucolFeed *feed)
{
	List		*sources = NIL;
	SourceState *source = (SourceState *) node;
	GpucolChain *chain = NULL;
	ListCell	*cell;

	if (IsA(node, AppendState))
	{
		for (int i = 0; i < ((AppendState *) node)->as_nplans; i++)
			sources = list_concat(
				sources, attach_below(((AppendState *) node)->appendplans[i], above, feed));
		return sources;
	}
	above = lcons(node, list_copy(above));
	if (IsA(node, SubqueryScanState))
		return attach_below(((SubqueryScanState *) node)->subplan, above, feed);
	if (IsA(node, HashJoinState))
		gpucol_prepare_join((HashJoinState *) node);
	if (IsA(node, HashJoinState) || (IsA(node, ResultState) && outerPlanState(node) != NULL))
		return attach_below(outerPlanState(node), above, feed);
	if (!IsA(node, CustomScanState) || source->base.methods != &source_methods)
		return NIL;

	foreach(cell, above)
	{
		GpucolChain *link = palloc(sizeof(GpucolChain));

		*link = (GpucolChain){lfirst(cell), chain};
		chain = link;
	}
	source->feed = feed;
	source->chain = chain;
	return list_make1(source);
}

List *
gpucol_attach_sources(PlanState *child, const GpucolFeed *feed)
{
	return attach_below(child, NIL, feed);
}
