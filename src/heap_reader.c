/*
 * heap_reader.c
 *		Cover a table's blocks from resident columns where possible, and stream the rest.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "heap_reader.h"
#include "heap_stream.h"

/* So many changed blocks are streamed while the service scans.  More wait, to share one launch of helpers. */
#define MAX_EARLY_BLOCKS 16384

struct GpucolReader
{
	GpucolStream	 stream;
	GpucolResidency *residency; /* NULL if resident columns are not to be used */
	List			*varlenas;	/* among the program's inputs */
	BlockNumber		 window_start;
	BlockNumber		 next_block;
	BlockNumber		 nblocks;
	bool			 asking; /* the residency has blocks that are still wanted */
};

static List *
list_varlena_inputs(const GpucolProgram *program)
{
	const GpucolStep *steps = gpucol_program_steps(program);
	List			 *attributes = NIL;

	for (uint32 i = 0; i < program->nsteps; i++)
	{
		if (steps[i].kind == GPUCOL_STEP_INPUT && steps[i].option >= 0 &&
			gpucol_program_attributes(program)[steps[i].option].len < 0)
			attributes = lappend_int(attributes, (int) steps[i].option);
	}
	return attributes;
}

GpucolReader *
gpucol_reader_begin(Relation relation, Snapshot snapshot, GpucolJob *job,
					const GpucolProgram *program, GpucolPurpose purpose)
{
	GpucolReader *reader = palloc0(sizeof(GpucolReader));
	GpucolPlace	  place = gpucol_job_place(job);
	bool		  use_ring;

	Assert(IsMVCCSnapshot(snapshot));
	PredicateLockRelation(relation, snapshot);
	pgstat_count_heap_scan(relation);
	gpucol_job_send(job, GPUCOL_MESSAGE_PROGRAM, program, program->size);

	/* Blocks added from now on have nothing that the snapshot sees. */
	reader->nblocks = RelationGetNumberOfBlocks(relation);
	if (place == GPUCOL_ON_GPU && gpucol_residency_obstacle(relation, snapshot) == NULL)
	{
		reader->residency = gpucol_residency_begin(relation, reader->nblocks, job, purpose);
		reader->varlenas = list_varlena_inputs(program);
	}

	/* As in a sequential scan, a large table must not push everything else out of the cache. */
	use_ring = !RelationUsesLocalBuffers(relation) && reader->nblocks > (BlockNumber) NBuffers / 4;
	reader->stream.source =
		gpucol_describe_source(relation, snapshot, use_ring, reader->residency != NULL, place);
	reader->stream.job = job;
	return reader;
}

static bool
has_unsent_blocks(const GpucolReader *reader)
{
	return reader->stream.nsent < reader->stream.blocks.nblocks;
}

bool
gpucol_reader_is_idle(const GpucolReader *reader)
{
	return !reader->asking && !has_unsent_blocks(reader);
}

void
gpucol_reader_change_program(GpucolReader *reader, const GpucolProgram *program)
{
	if (reader->residency != NULL)
		gpucol_residency_send_patches(reader->residency);
	gpucol_job_send(reader->stream.job, GPUCOL_MESSAGE_PROGRAM, program, program->size);
	reader->varlenas = list_varlena_inputs(program);
}

static void
queue_blocks(GpucolReader *reader, GpucolExtents blocks)
{
	if (reader->stream.blocks.extents != NULL)
		pfree(reader->stream.blocks.extents);
	reader->stream.blocks = blocks;
	reader->stream.nsent = 0;
}

static void
open_window(GpucolReader *reader, BlockNumber nblocks)
{
	reader->window_start = reader->next_block;
	reader->asking = reader->residency != NULL;
	if (reader->asking)
		gpucol_residency_want(reader->residency, reader->next_block, reader->next_block + nblocks);
	else
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(reader));
		GpucolExtents window = {};

		gpucol_add_extent(&window, reader->next_block, nblocks);
		queue_blocks(reader, window);
		MemoryContextSwitchTo(caller);
	}
	reader->next_block += nblocks;
}

void
gpucol_reader_seek(GpucolReader *reader, BlockNumber block)
{
	if (reader->residency != NULL)
		queue_blocks(reader, gpucol_residency_take_rest(reader->residency));
	queue_blocks(reader, (GpucolExtents){0});
	reader->asking = false;
	reader->next_block = block;
}

static void
take_next_blocks(GpucolReader *reader)
{
	reader->asking = gpucol_residency_answer(reader->residency) != GPUCOL_SETTLED;
	if (!reader->asking)
	{
		queue_blocks(reader, gpucol_residency_take_rest(reader->residency));
		return;
	}
	gpucol_residency_ask(reader->residency);
	queue_blocks(reader, gpucol_residency_take_changed(reader->residency, MAX_EARLY_BLOCKS));
}

static void
receive_all(GpucolReader *reader, GpucolResultTaker take, void *arg)
{
	for (const GpucolBatch *result; (result = gpucol_job_receive(reader->stream.job)) != NULL;)
	{
		if (reader->residency == NULL || !gpucol_residency_take_answer(reader->residency, result))
			take(arg, result);
	}
}

bool
gpucol_reader_advance(GpucolReader *reader, BlockNumber max_blocks, GpucolResultTaker take,
					  void *arg)
{
	if (reader->residency != NULL)
		gpucol_residency_send_patches(reader->residency);
	if (gpucol_reader_is_idle(reader))
	{
		if (reader->next_block == reader->nblocks)
		{
			receive_all(reader, take, arg);
			return false;
		}
		open_window(reader, Min(max_blocks, reader->nblocks - reader->next_block));
	}

	do
	{
		if (!has_unsent_blocks(reader))
			take_next_blocks(reader);
		if (has_unsent_blocks(reader))
			gpucol_stream_blocks(&reader->stream);
		receive_all(reader, take, arg);
	} while (reader->asking && !has_unsent_blocks(reader) &&
			 !gpucol_job_is_lost(reader->stream.job) &&
			 gpucol_residency_answer(reader->residency) != GPUCOL_ASK_FOR_MORE);
	return true;
}

/* The slot's pin keeps the tuples of its page in place, and this one is known to be visible. */
static bool
fetch_from_same_page(TupleTableSlot *slot, ItemPointer id)
{
	BufferHeapTupleTableSlot *pinned = (BufferHeapTupleTableSlot *) slot;
	HeapTuple				  tuple = &pinned->base.tupdata;
	Page					  page;
	ItemId					  item;

	if (!BufferIsValid(pinned->buffer) ||
		BufferGetBlockNumber(pinned->buffer) != ItemPointerGetBlockNumber(id))
		return false;
	page = BufferGetPage(pinned->buffer);
	item = PageGetItemId(page, ItemPointerGetOffsetNumber(id));
	if (!ItemIdIsNormal(item))
		return false;
	tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	tuple->t_self = *id;
	ExecStoreBufferHeapTuple(tuple, slot, pinned->buffer);
	return true;
}

void
gpucol_reader_fetch(GpucolReader *reader, ItemPointer id, TupleTableSlot *slot, bool was_left)
{
	const GpucolHeapSource *source = &reader->stream.source;

	if (!fetch_from_same_page(slot, id) &&
		!table_tuple_fetch_row_version(source->relation, id, source->snapshot, slot))
		elog(ERROR, "tuple (%u,%u) is no longer visible", ItemPointerGetBlockNumber(id),
			 ItemPointerGetOffsetNumber(id));
	slot_getallattrs(slot);
	if (was_left && reader->residency != NULL)
		gpucol_residency_patch(reader->residency, reader->varlenas, slot);
}

void
gpucol_reader_end(GpucolReader *reader)
{
	gpucol_stream_end(&reader->stream);
	pfree(reader);
}

GpucolReaderProgress
gpucol_reader_progress(const GpucolReader *reader)
{
	const GpucolStream *stream = &reader->stream;
	bool				scattered = reader->residency != NULL && !gpucol_reader_is_idle(reader);

	return (GpucolReaderProgress){
		.blocks_reached = reader->next_block,
		.blocks_done = scattered ? reader->window_start :
								   reader->next_block - (stream->blocks.nblocks - stream->nsent),
		.scattered = scattered,
		.resident_rows =
			reader->residency != NULL ? gpucol_residency_counts(reader->residency).rows : 0,
		.most_helpers = stream->most_helpers};
}
