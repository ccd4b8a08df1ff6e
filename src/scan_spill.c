/*
 * scan_spill.c
 *		Split partial groups by hash into a file, and merge each part on the CPU.
 *
 * A part that outgrows its memory too is split again, by another seed, and its
 * parts are finished before the next of its own level.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"

#include "batch_file.h"
#include "scan_spill.h"
#include "settings.h"

/* By then a part is a 268-millionth of the groups, and what is left is a key that is too large by itself. */
#define MAX_LEVELS 4

typedef struct Level
{
	GpucolBatchFile *parts;
	uint32			 next_part;
} Level;

struct GpucolSpill
{
	const GpucolGrouping *grouping;
	MemoryContext		  memory;
	GpucolJob			 *splitter;
	GpucolJob			 *merger;
	List				 *levels;
};

static void
send_grouping_within(GpucolJob *job, const GpucolGrouping *model, uint64 memory_limit)
{
	alignas(GPUCOL_ALIGN) GpucolGrouping grouping = *model;

	grouping.seed = pg_prng_uint64(&pg_global_prng_state);
	grouping.memory_limit = memory_limit;
	gpucol_job_send(job, GPUCOL_MESSAGE_GROUPING, &grouping, sizeof(grouping));
}

void
gpucol_send_grouping(GpucolJob *job, const GpucolGrouping *grouping)
{
	uint64 limit = gpucol_kilobytes(gpucol_group_memory);

	send_grouping_within(
		job, grouping,
		gpucol_job_place(job) == GPUCOL_ON_CPU ? Min(limit, get_hash_memory_limit()) : limit);
}

static void
push_level(GpucolSpill *spill)
{
	MemoryContext caller = MemoryContextSwitchTo(spill->memory);
	Level		 *level = palloc0(sizeof(Level));

	level->parts = gpucol_batch_file_create(GPUCOL_PARTS, 0);
	spill->levels = lappend(spill->levels, level);
	gpucol_send_grouping(spill->splitter, spill->grouping);
	MemoryContextSwitchTo(caller);
}

static void
pop_level(GpucolSpill *spill)
{
	Level *level = llast(spill->levels);

	spill->levels = list_delete_last(spill->levels);
	gpucol_batch_file_close(level->parts);
	pfree(level);
}

GpucolSpill *
gpucol_spill_begin(const GpucolGrouping *grouping)
{
	GpucolSpill *spill = palloc0(sizeof(GpucolSpill));

	spill->grouping = grouping;
	spill->memory = CurrentMemoryContext;
	spill->splitter = gpucol_job_open_cpu();
	spill->merger = gpucol_job_open_cpu();
	push_level(spill);
	return spill;
}

void
gpucol_spill_end(GpucolSpill *spill)
{
	while (spill->levels != NIL)
		pop_level(spill);
	gpucol_job_close(spill->splitter);
	gpucol_job_close(spill->merger);
}

void
gpucol_spill_add(GpucolSpill *spill, const GpucolBatch *batch)
{
	const Level *level = llast(spill->levels);

	gpucol_job_send(spill->splitter, GPUCOL_MESSAGE_SPLIT, batch, batch->size);
	for (const GpucolBatch *part; (part = gpucol_job_receive(spill->splitter)) != NULL;)
		gpucol_batch_file_add(level->parts, part->part, part);
}

const GpucolBatch *
gpucol_spill_take_back(GpucolSpill *spill)
{
	while (spill->levels != NIL)
	{
		Level			  *level = llast(spill->levels);
		const GpucolBatch *batch = gpucol_batch_file_next(level->parts, level->next_part);

		if (batch != NULL)
			return batch;
		if (++level->next_part == GPUCOL_PARTS)
			pop_level(spill);
	}
	return NULL;
}

/* Move the merger's results to the level below this one. */
static void
spill_overflow(GpucolSpill *spill, const Level *level)
{
	if (llast(spill->levels) == level)
		push_level(spill);
	for (const GpucolBatch *batch; (batch = gpucol_job_receive(spill->merger)) != NULL;)
		gpucol_spill_add(spill, batch);
}

/* Leaves the finished groups in the merger, unless they overflow. */
static void
merge_part(GpucolSpill *spill, const GpucolBatch *batch, const GpucolProgram *finish)
{
	const Level *level = llast(spill->levels);

	if (list_length(spill->levels) < MAX_LEVELS)
		gpucol_send_grouping(spill->merger, spill->grouping);
	else
		send_grouping_within(spill->merger, spill->grouping, PG_UINT64_MAX);
	for (; batch != NULL; batch = gpucol_batch_file_next(level->parts, level->next_part))
	{
		gpucol_job_send(spill->merger, GPUCOL_MESSAGE_ABSORB, batch, batch->size);
		if (gpucol_job_backlog(spill->merger) > 0)
			spill_overflow(spill, level);
	}
	gpucol_job_send(spill->merger, GPUCOL_MESSAGE_FINISH, finish, finish->size);
	if (llast(spill->levels) != level)
		spill_overflow(spill, level);
}

const GpucolBatch *
gpucol_spill_next(GpucolSpill *spill, const GpucolProgram *finish)
{
	const GpucolBatch *batch;

	while ((batch = gpucol_job_receive(spill->merger)) == NULL &&
		   (batch = gpucol_spill_take_back(spill)) != NULL)
		merge_part(spill, batch, finish);
	return batch;
}
