/*
 * scan_finish.c
 *		One execution's groups, from the job that has them to the grouper's rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "batch_file.h"
#include "datum.h"
#include "scan_finish.h"
#include "scan_merge.h"
#include "scan_spill.h"
#include "settings.h"

struct GpucolFinisher
{
	CustomScanState		  *grouper;
	const GpucolGroupSpec *spec;
	GpucolJob			  *job;
	MemoryContext		   memory;
	bool				   finer;
	uint64				   partial_groups;

	/* Each is NULL until it is needed. */
	GpucolMerge		*merge;
	GpucolSpill		*spill;
	GpucolSpill		*spilled_members;
	GpucolBatchFile *fetched; /* finished groups, if the GPU had more than one batch of them */
	GpucolProgram	*program;

	const GpucolBatch *groups;
	uint32			   next_group;
	uint64			  *words;
};

GpucolFinisher *
gpucol_finisher_begin(CustomScanState *grouper, const GpucolGroupSpec *spec, GpucolJob *job)
{
	GpucolFinisher *finisher = palloc0(sizeof(GpucolFinisher));

	finisher->grouper = grouper;
	finisher->spec = spec;
	finisher->job = job;
	finisher->memory = CurrentMemoryContext;
	finisher->finer = intVal(gpucol_private((const CustomScan *) grouper->ss.ps.plan, FINER));
	finisher->words = palloc(spec->grouping.nwords * sizeof(uint64));
	gpucol_send_grouping(job, &spec->grouping);
	return finisher;
}

void
gpucol_finisher_end(GpucolFinisher *finisher)
{
	if (finisher->merge != NULL)
		gpucol_merge_end(finisher->merge);
	if (finisher->spill != NULL)
		gpucol_spill_end(finisher->spill);
	if (finisher->spilled_members != NULL)
		gpucol_spill_end(finisher->spilled_members);
	if (finisher->fetched != NULL)
		gpucol_batch_file_close(finisher->fetched);
}

static bool
must_merge(const GpucolFinisher *finisher)
{
	return finisher->finer || finisher->spec->needs_merge || finisher->merge != NULL;
}

static GpucolMerge *
require_merge(GpucolFinisher *finisher)
{
	const CustomScan *plan = (const CustomScan *) finisher->grouper->ss.ps.plan;
	MemoryContext	  caller = MemoryContextSwitchTo(finisher->memory);

	if (finisher->merge == NULL)
		finisher->merge = gpucol_merge_begin(finisher->spec, gpucol_private(plan, FINAL_KEYS),
											 gpucol_private(plan, SORT_OPERATORS),
											 finisher->grouper->ss.ps.state);
	MemoryContextSwitchTo(caller);
	return finisher->merge;
}

static void
spill(GpucolFinisher *finisher, const GpucolBatch *batch)
{
	GpucolSpill **to =
		batch->kind == GPUCOL_BATCH_SET_MEMBERS ? &finisher->spilled_members : &finisher->spill;
	MemoryContext caller = MemoryContextSwitchTo(finisher->memory);

	if (*to == NULL)
		*to = gpucol_spill_begin(&finisher->spec->grouping);
	MemoryContextSwitchTo(caller);
	gpucol_spill_add(*to, batch);
}

void
gpucol_finisher_add_batch(GpucolFinisher *finisher, const GpucolBatch *batch)
{
	finisher->partial_groups += batch->kind == GPUCOL_BATCH_PARTIAL_GROUPS ? batch->nrows : 0;
	if (finisher->merge == NULL && gpucol_can_spill(finisher->spec, finisher->finer))
		spill(finisher, batch);
	else
		gpucol_merge_add_batch(require_merge(finisher), batch);
}

void
gpucol_finisher_add_row(GpucolFinisher *finisher, const Datum *datums, const GpucolValue *values)
{
	gpucol_merge_add_row(require_merge(finisher), datums, values);
}

/* The job's next result that is finished groups, if any. */
static const GpucolBatch *
receive_groups(GpucolFinisher *finisher)
{
	const GpucolBatch *result;

	while ((result = gpucol_job_receive(finisher->job)) != NULL &&
		   result->kind != GPUCOL_BATCH_GROUPS)
		gpucol_finisher_add_batch(finisher, result);
	return result;
}

void
gpucol_finisher_drain(GpucolFinisher *finisher)
{
	if (gpucol_job_backlog(finisher->job) > 0)
		(void) receive_groups(finisher);
}

static GpucolProgram *
pick_all_groups(void)
{
	GpucolBuilder *builder = gpucol_builder_create();

	gpucol_add_output(builder, gpucol_add_constant(builder, GPUCOL_BOOL, gpucol_integer(true)));
	return gpucol_builder_finish(builder, GPUCOL_SINK_KEPT_ROWS);
}

/*
 * Finer keys are often no finer in fact, as with to_char() of a day.  Then the
 * device's count(DISTINCT) and percentiles stand, and their members need not
 * come back.  False if they must.
 */
static bool
try_finished_sets(GpucolFinisher *finisher)
{
	GpucolProgram *all_groups = pick_all_groups();
	bool		   finished = false;

	all_groups->provisional = true;
	gpucol_job_send(finisher->job, GPUCOL_MESSAGE_FINISH, all_groups, all_groups->size);
	for (const GpucolBatch *groups; (groups = receive_groups(finisher)) != NULL; finished = true)
		gpucol_merge_add_batch(require_merge(finisher), groups);
	if (!finished || !gpucol_merge_has_equal_keys(finisher->merge))
		return true;
	gpucol_merge_end(finisher->merge);
	finisher->merge = NULL;
	return false;
}

static void
merge_spilled(GpucolFinisher *finisher, GpucolSpill *spilled)
{
	for (const GpucolBatch *batch;
		 spilled != NULL && (batch = gpucol_spill_take_back(spilled)) != NULL;)
		gpucol_merge_add_batch(finisher->merge, batch);
}

static void
count_spilled_members(GpucolFinisher *finisher)
{
	const GpucolProgram *all_groups = pick_all_groups();

	for (const GpucolBatch *counts;
		 (counts = gpucol_spill_next(finisher->spilled_members, all_groups)) != NULL;)
		spill(finisher, counts);
}

static void
finish_by_merge(GpucolFinisher *finisher)
{
	if (finisher->spec->grouping.nsets > 0 && !finisher->spec->needs_merge &&
		finisher->merge == NULL && try_finished_sets(finisher))
		return;
	gpucol_job_ask_for_partial_groups(finisher->job);
	(void) receive_groups(finisher);
	merge_spilled(finisher, finisher->spill);
	merge_spilled(finisher, finisher->spilled_members);
}

/* Once a group has been returned the CPU cannot take over, so none is left on the GPU. */
static void
fetch_all_groups(GpucolFinisher *finisher)
{
	finisher->fetched = gpucol_batch_file_create(1, gpucol_kilobytes(work_mem));
	for (; finisher->groups != NULL; finisher->groups = receive_groups(finisher))
		gpucol_batch_file_add(finisher->fetched, 0, finisher->groups);
}

void
gpucol_finisher_finish(GpucolFinisher *finisher)
{
	MemoryContext caller = MemoryContextSwitchTo(finisher->memory);

	if (must_merge(finisher))
		finish_by_merge(finisher);
	else
	{
		finisher->program = gpucol_compile_finish(finisher->grouper, finisher->spec, true);
		gpucol_job_send(finisher->job, GPUCOL_MESSAGE_FINISH, finisher->program,
						finisher->program->size);
		finisher->groups = receive_groups(finisher);
		if (finisher->groups != NULL && gpucol_job_place(finisher->job) == GPUCOL_ON_GPU &&
			gpucol_job_backlog(finisher->job) > 0)
			fetch_all_groups(finisher);
		if (finisher->spilled_members != NULL && !gpucol_job_is_lost(finisher->job))
			count_spilled_members(finisher);
	}
	MemoryContextSwitchTo(caller);
}

static const GpucolBatch *
next_groups(GpucolFinisher *finisher)
{
	if (finisher->spill != NULL)
		return gpucol_spill_next(finisher->spill, finisher->program);
	if (finisher->fetched != NULL)
		return gpucol_batch_file_next(finisher->fetched, 0);
	return gpucol_job_place(finisher->job) == GPUCOL_ON_CPU ? receive_groups(finisher) : NULL;
}

static void
read_group(GpucolFinisher *finisher, uint32 row, Datum *values, bool *nulls)
{
	const GpucolGroupSpec *spec = finisher->spec;
	const GpucolLeftovers  none = {0, 0};
	int					   nkeys = (int) spec->grouping.nkeys;
	MemoryContext		   caller =
		MemoryContextSwitchTo(finisher->grouper->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	gpucol_read_datums(finisher->groups, row, 0, nkeys, spec->input_types, values, nulls);
	for (uint32 i = 0; i < spec->grouping.nwords; i++)
		finisher->words[i] = gpucol_batch_word(finisher->groups, nkeys + i, row);
	for (int i = 0; i < spec->naggregates; i++)
		values[nkeys + i] = gpucol_aggregate_result(&spec->aggregates[i], finisher->words, &none,
													&nulls[nkeys + i]);
	MemoryContextSwitchTo(caller);
}

bool
gpucol_finisher_next(GpucolFinisher *finisher, Datum *values, bool *nulls)
{
	if (finisher->merge != NULL)
		return gpucol_merge_next(finisher->merge, values, nulls);
	if (finisher->groups == NULL || finisher->next_group == finisher->groups->nrows)
	{
		finisher->groups = next_groups(finisher);
		finisher->next_group = 0;
	}
	if (finisher->groups == NULL)
		return false;
	read_group(finisher, finisher->next_group++, values, nulls);
	return true;
}

void
gpucol_add_finishing(GpucolFinishing *total, const GpucolFinisher *finisher)
{
	total->partial_groups += finisher->partial_groups;
	total->merged |= finisher->merge != NULL;
}

const GpucolProgram *
gpucol_finisher_program(const GpucolFinisher *finisher)
{
	return finisher->program;
}
