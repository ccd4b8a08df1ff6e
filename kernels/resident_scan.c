/*
 * resident_scan.c
 *		Resident columns as the source of frames.
 *
 * A scan decides what it covers and reads it within one message, so no other
 * run can drop or load a page in between.  Only its own allocations can, by
 * making slabs give way: see gpucol_resident_shed_slab().
 */
#include "passes.h"
#include "resident.h"

/* A frame has up to a row for each this many bytes of the batch size. */
#define BYTES_PER_ROW 8

/* And this many batches' worth of strings: few if they may all come back as results. */
#define BATCHES_TO_REDUCE 16
#define BATCHES_TO_RETURN 4

static uint32_t *
covered_blocks(const GpucolResidentReader *reader)
{
	return (uint32_t *) (reader->coverage + 1);
}

static size_t
bitmap_size(const GpucolResidentReader *reader)
{
	return (size_t) reader->scan->nranges * GPUCOL_RANGE_WORDS * sizeof(uint32_t);
}

static bool
answer_with_suspects(const GpucolResidentReader *reader)
{
	GpucolSuspects *suspects = NULL;

	for (uint32_t range = 0; range < reader->scan->nranges; range++)
	{
		if (!gpucol_range_is_suspect(reader->table, reader->scan, range))
			continue;
		if (suspects == NULL)
			suspects = gpucol_allocate_host(reader->space, sizeof(GpucolSuspects));
		if (suspects == NULL)
			return true;
		gpucol_list_suspects(reader->table, reader->scan, range, suspects);
		gpucol_emit_bytes(reader->results, reader->space, GPUCOL_BATCH_SUSPECTS, suspects,
						  sizeof(GpucolSuspects));
	}
	return suspects != NULL;
}

/* Returns whether some resident page is left out. */
static bool
decide_coverage(const GpucolResidentReader *reader)
{
	const GpucolResidentScan *scan = reader->scan;
	uint32_t				  left_out = 0;

	for (uint32_t r = 0; r < reader->table->nranges && r < scan->nranges; r++)
	{
		const GpucolRange *range = reader->table->ranges[r];
		const uint32_t	  *wanted = gpucol_scan_wanted(scan) + (size_t) r * GPUCOL_RANGE_WORDS;
		uint32_t		  *covered = covered_blocks(reader) + (size_t) r * GPUCOL_RANGE_WORDS;
		uint32_t		   trusted =
			range != NULL && range->stamp == gpucol_scan_lsns(scan)[r] ? UINT32_MAX : 0;

		for (uint32_t word = 0; range != NULL && word < GPUCOL_RANGE_WORDS; word++)
		{
			covered[word] = range->resident[word] & wanted[word] & trusted;
			left_out |= range->resident[word] ^ covered[word];
		}
	}
	return left_out != 0;
}

static void
move_to(GpucolResidentReader *reader, GpucolSlab *slab)
{
	reader->slab = slab;
	reader->segment = slab != NULL ? slab->segments : NULL;
}

bool
gpucol_resident_begin(GpucolResidentReader *reader)
{
	if (reader->table != NULL)
	{
		gpucol_drop_changed_pages(reader->table, reader->scan);
		if (reader->scan->will_check && answer_with_suspects(reader))
			return false;
	}
	reader->coverage =
		gpucol_allocate_host(reader->space, sizeof(GpucolCoverage) + bitmap_size(reader));
	if (reader->coverage == NULL || reader->table == NULL)
		return reader->coverage != NULL;

	move_to(reader, reader->scan->purpose == GPUCOL_TO_INSPECT ? NULL : reader->table->slabs);
	reader->table->cache->reader = reader;
	if (decide_coverage(reader))
		reader->mask = gpucol_upload(reader->space, covered_blocks(reader), bitmap_size(reader));
	return true;
}

static void
advance(GpucolResidentReader *reader)
{
	reader->segment = reader->segment->next;
	if (reader->segment == NULL)
		move_to(reader, reader->slab->next);
}

/* The page of a segment's i'th block, or NULL if it has been dropped from there. */
static const GpucolResidentPage *
live_page(const GpucolResidentReader *reader, const GpucolSegment *segment, uint32_t i)
{
	const GpucolResidentPage *page = gpucol_resident_page(reader->table, segment->blocks[i]);

	return page != NULL && page->segment == segment ? page : NULL;
}

static bool
is_in_window(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	return segment->last_block >= reader->scan->first_wanted &&
		   segment->first_block < reader->scan->end_wanted;
}

/* Whether every resident page in and around a segment's blocks is covered. */
static bool
is_wholly_covered(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	for (uint32_t word = segment->first_block / 32;
		 reader->mask != NULL && word <= segment->last_block / 32; word++)
	{
		const GpucolRange *range = reader->table->ranges[word / GPUCOL_RANGE_WORDS];
		uint32_t resident = range != NULL ? range->resident[word % GPUCOL_RANGE_WORDS] : 0;

		if (resident != 0 && resident != covered_blocks(reader)[word])
			return false;
	}
	return true;
}

/* A scan that takes many turns passes the segments that it has read in each of them. */
static bool
may_be_covered(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	uint32_t last = segment->last_block < reader->scan->end_wanted ? segment->last_block :
																	 reader->scan->end_wanted - 1;

	for (uint32_t word = segment->first_block / 32; word <= last / 32; word++)
	{
		if (covered_blocks(reader)[word] != 0)
			return true;
	}
	return false;
}

/* The tuples that are to be read from a segment. */
static uint32_t
tuples_to_read(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	uint32_t count = 0;

	if (!is_in_window(reader, segment) || !may_be_covered(reader, segment) ||
		gpucol_filters_exclude(reader->program.host, reader->table, segment))
		return 0;
	if (is_wholly_covered(reader, segment))
		return segment->live_tuples;
	for (uint32_t i = 0; i < segment->nblocks; i++)
	{
		const GpucolResidentPage *page = live_page(reader, segment, i);

		count += page != NULL && gpucol_has_block(covered_blocks(reader), segment->blocks[i]) ?
					 page->ntuples :
					 0;
	}
	return count;
}

static void
mark_stale_rows(const GpucolResidentReader *reader, GpucolWorkspace *scratch,
				GpucolSegment *segment)
{
	size_t	  size = ((segment->last_block - segment->first_block) / 32 + 1) * sizeof(uint32_t);
	uint32_t *live = gpucol_allocate_host(scratch, size);
	uint8_t	 *states = segment->slab->row_states + segment->first_row;
	GpucolMaskRows mask = {segment->nrows, segment->first_block,
						   NULL,		   segment->slab->row_ids + segment->first_row,
						   states,		   states};

	for (uint32_t i = 0; live != NULL && i < segment->nblocks; i++)
		gpucol_put_block(live, segment->blocks[i] - segment->first_block,
						 live_page(reader, segment, i) != NULL);
	mask.blocks = gpucol_upload(scratch, live, size);
	gpucol_run_pass(scratch, GPUCOL_PASS_MASK_ROWS, &mask);
	segment->has_stale_rows = gpucol_failed(scratch);
}

/* The segments from first up to end lie side by side. */
static void
bind_input(const GpucolFrame *frame, GpucolVariable *variable, int index,
		   const GpucolSegment *first, const GpucolSegment *end)
{
	GpucolColumn column = first->slab->columns[index];
	bool		 all_valid = true;

	for (const GpucolSegment *segment = first; segment != end; segment = segment->next)
	{
		all_valid &= segment->bounds[index].nvalid == segment->ntuples;
		variable->may_recheck |= segment->bounds[index].ntoasted > 0;
		variable->max_bytes += segment->bounds[index].nbytes;
	}
	column.nrows = frame->nrows;
	column.values =
		(uint8_t *) column.values + (size_t) first->first_row * gpucol_type_width(column.type);
	column.states = all_valid ? NULL : column.states + first->first_row;
	variable->column = column;
}

static void
bind_frame(const GpucolResidentReader *reader, GpucolFrame *frame, const GpucolSegment *first,
		   const GpucolSegment *end)
{
	const GpucolStep *steps = gpucol_program_steps(reader->program.host);
	int64_t			 *row_ids = first->slab->row_ids + first->first_row;
	GpucolMaskRows	  mask = {
		frame->nrows, 0, reader->mask, row_ids, first->slab->row_states + first->first_row, NULL};
	bool whole = true;

	for (const GpucolSegment *segment = first; segment != end; segment = segment->next)
	{
		whole &= is_wholly_covered(reader, segment);
		frame->may_recheck |= segment->damaged;
	}
	mask.to = frame->row_states = gpucol_allocate(frame->space, frame->nrows);
	if (!whole)
		gpucol_run_pass(frame->space, GPUCOL_PASS_MASK_ROWS, &mask);
	else
		frame->space->device->copy(frame->space->device, mask.to, mask.from, frame->nrows);

	for (uint32_t i = 0; i < reader->program.host->nsteps; i++)
	{
		if (steps[i].kind == GPUCOL_STEP_INPUT)
			bind_input(frame, &frame->variables[i],
					   gpucol_resident_column(reader->table, (int) steps[i].option), first, end);
		else if (steps[i].kind == GPUCOL_STEP_ROW_ID)
			frame->variables[i].column =
				(GpucolColumn){.values = row_ids, .nrows = frame->nrows, .type = GPUCOL_INT8};
	}
}

static void
uncover(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	for (uint32_t i = 0; is_in_window(reader, segment) && i < segment->nblocks; i++)
	{
		if (live_page(reader, segment, i) != NULL)
			gpucol_put_block(covered_blocks(reader), segment->blocks[i], false);
	}
}

/* The reader is in the midst of a slab only while a frame is bound to it. */
bool
gpucol_resident_shed_slab(GpucolResidentReader *reader)
{
	GpucolSlab *slab = reader->table->slabs;

	if (slab != NULL && slab == reader->bound)
		slab = slab->next;
	if (slab == NULL)
		return false;

	if (slab == reader->slab || (reader->slab != NULL && slab == reader->slab->next))
	{
		for (const GpucolSegment *segment = slab->segments; segment != NULL;
			 segment = segment->next)
			uncover(reader, segment);
	}
	if (slab == reader->slab)
		move_to(reader, slab->next);
	gpucol_drop_slab(reader->table, slab);
	reader->table->cache->clock++;
	return true;
}

/* Take what has not been read out of the coverage. */
static void
answer_with_coverage(GpucolResidentReader *reader)
{
	reader->coverage->has_more = reader->segment != NULL;
	for (; reader->segment != NULL; advance(reader))
		uncover(reader, reader->segment);
	gpucol_emit_bytes(reader->results, reader->space, GPUCOL_BATCH_COVERAGE, reader->coverage,
					  sizeof(GpucolCoverage) + bitmap_size(reader));
}

/* The bytes of the strings that the program reads from a segment. */
static uint64_t
string_bytes(const GpucolResidentReader *reader, const GpucolSegment *segment)
{
	const GpucolStep *steps = gpucol_program_steps(reader->program.host);
	uint64_t		  nbytes = 0;

	for (uint32_t i = 0; i < reader->program.host->nsteps; i++)
	{
		if (steps[i].kind == GPUCOL_STEP_INPUT)
			nbytes += segment->bounds[gpucol_resident_column(reader->table, (int) steps[i].option)]
						  .nbytes;
	}
	return nbytes;
}

static uint64_t
batch_size(const GpucolResidentReader *reader)
{
	uint64_t most = reader->table->cache->batch_size;

	return reader->scan->batch_size < most ? reader->scan->batch_size : most;
}

static bool
fits_in_frame(const GpucolResidentReader *reader, uint32_t nrows, uint64_t nbytes)
{
	const GpucolProgram *program = reader->program.host;
	bool				 reduces = program->sink == GPUCOL_SINK_GROUPS || program->nranks > 0;

	return nrows <= batch_size(reader) / BYTES_PER_ROW &&
		   nbytes <= batch_size(reader) * (reduces ? BATCHES_TO_REDUCE : BATCHES_TO_RETURN);
}

/* Each message reads at least one frame. */
static bool
should_pause(const GpucolResidentReader *reader)
{
	return reader->results->size > batch_size(reader) ||
		   (reader->bound != NULL && reader->table->cache->turn_is_over());
}

static bool
bind_next_frame(GpucolResidentReader *reader, GpucolWorkspace *scratch, GpucolFrame *frame)
{
	uint32_t			 ntuples = 0;
	uint32_t			 nrows = 0;
	uint64_t			 nbytes = 0;
	const GpucolSegment *first;
	const GpucolSegment *end;

	while (reader->segment != NULL && (ntuples = tuples_to_read(reader, reader->segment)) == 0)
		advance(reader);
	if (reader->segment == NULL || should_pause(reader))
	{
		answer_with_coverage(reader);
		return false;
	}

	first = reader->segment;
	reader->bound = first->slab;
	do
	{
		if (reader->segment->has_stale_rows)
			mark_stale_rows(reader, scratch, reader->segment);
		reader->coverage->rows += ntuples;
		nrows += reader->segment->nrows;
		nbytes += string_bytes(reader, reader->segment);
		end = reader->segment->next;
		advance(reader);
	} while (end != NULL &&
			 fits_in_frame(reader, nrows + end->nrows, nbytes + string_bytes(reader, end)) &&
			 (ntuples = tuples_to_read(reader, end)) > 0);

	if (gpucol_frame_init(frame, scratch, reader->program, nrows))
		bind_frame(reader, frame, first, end);
	return !gpucol_failed(scratch);
}

bool
gpucol_resident_next(GpucolResidentReader *reader, GpucolWorkspace *scratch, GpucolFrame *frame)
{
	if (bind_next_frame(reader, scratch, frame))
		return true;
	if (reader->table != NULL)
		reader->table->cache->reader = NULL;
	return false;
}
