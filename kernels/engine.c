/*
 * engine.c
 *		A run: take each message from its source, through a program, to its sink.
 */
#include <stdlib.h>

#include "groups.h"
#include "resident.h"

struct GpucolRun
{
	GpucolWorkspace		scratch; /* for one message */
	GpucolWorkspace		program_space;
	GpucolLoadedProgram program;
	GpucolWorkspace		groups_space;
	GpucolGroups	   *groups;
	GpucolResults		results;
	uint64_t			rows;

	GpucolCache				 *cache;
	GpucolWorkspace			  scan_space;
	const GpucolResidentScan *scan;	   /* the last under this program, on the host */
	bool					  loading; /* the pages that follow it */
};

GpucolRun *
gpucol_run_create(GpucolDevice *device, GpucolCache *cache)
{
	GpucolRun *run = calloc(1, sizeof(GpucolRun));

	if (run == NULL)
	{
		gpucol_device_fail(device, GPUCOL_OUT_OF_MEMORY, "out of host memory");
		return NULL;
	}
	run->scratch.device = run->program_space.device = run->groups_space.device =
		run->scan_space.device = device;
	run->cache = cache;
	return run;
}

static void
forget_scan(GpucolRun *run)
{
	gpucol_free_all(&run->scan_space);
	run->scan = NULL;
	run->loading = false;
}

static void
drop_groups(GpucolRun *run)
{
	if (run->groups != NULL)
		gpucol_free_all(&run->groups->space);
	gpucol_free_all(&run->groups_space);
	run->groups = NULL;
}

void
gpucol_run_destroy(GpucolRun *run)
{
	GpucolDevice *device = run->scratch.device;

	for (GpucolResult result; gpucol_dequeue(&run->results, &result);)
		gpucol_release_result(device, result);
	drop_groups(run);
	forget_scan(run);
	gpucol_free_all(&run->program_space);
	gpucol_free_all(&run->scratch);
	free(run);
}

static GpucolLoadedProgram
load_program(GpucolWorkspace *space, const void *data, size_t size)
{
	void			   *kept = gpucol_allocate(space, size);
	GpucolLoadedProgram program;

	space->device->copy(space->device, kept, data, size);
	program = (GpucolLoadedProgram){gpucol_fetch(space, data, size), kept};
	gpucol_mark_secret(space, program.host);
	gpucol_mark_secret(space, kept);
	return program;
}

static void
start_groups(GpucolRun *run, const GpucolGrouping *grouping)
{
	drop_groups(run);
	run->groups = gpucol_allocate_host(&run->groups_space, sizeof(GpucolGroups));
	if (run->groups == NULL)
		return;
	run->groups->grouping = *grouping;
	gpucol_groups_init(run->groups, run->scratch.device, &run->results);
}

static void
run_frame(GpucolRun *run, GpucolFrame *frame, const uint8_t *input_bytes)
{
	const GpucolProgram *program = frame->program.host;
	GpucolColumn		*outputs;
	GpucolSelection		 selection = {
		.kind = GPUCOL_BATCH_ROWS, .ncolumns = program->noutputs, .input_bytes = input_bytes};

	frame->may_narrow = program->sink != GPUCOL_SINK_ALL_ROWS;
	selection.columns = outputs = gpucol_frame_run(frame) ? gpucol_frame_outputs(frame) : NULL;
	if (outputs == NULL)
		return;
	if (program->sink == GPUCOL_SINK_ALL_ROWS)
	{
		selection.whole = true;
		selection.nrows = frame->nrows;
		selection.positions = gpucol_number_rows(&run->scratch, 1, frame->nrows);
	}
	else if (program->sink == GPUCOL_SINK_KEPT_ROWS)
	{
		selection.positions =
			gpucol_frame_select(frame, 1 << GPUCOL_VALID | 1 << GPUCOL_RECHECK, &selection.nrows);
		outputs[selection.ncolumns++] =
			(GpucolColumn){.values = frame->row_states, .nrows = frame->nrows, .type = GPUCOL_BOOL};
	}
	else
	{
		gpucol_groups_add(run->groups, &run->scratch, outputs, frame->row_states, frame->nrows);
		selection.kind = GPUCOL_BATCH_RECHECKS;
		selection.columns = &outputs[program->noutputs - 1];
		selection.ncolumns = 1;
		if (frame->may_recheck)
			selection.positions = gpucol_frame_select(frame, 1 << GPUCOL_RECHECK, &selection.nrows);
	}
	gpucol_emit(&run->results, &run->scratch, &selection);
}

/* NULL on failure. */
static GpucolColumn *
view_batch(GpucolWorkspace *space, const void *data, GpucolBatch *summary)
{
	const GpucolBatch *header;
	GpucolColumn	  *columns;

	if (!space->device->download(space->device, summary, data, sizeof(GpucolBatch)))
		return NULL;
	header = gpucol_fetch(space, data, gpucol_batch_header_size(summary->ncolumns));
	columns = header != NULL ?
				  gpucol_allocate_host(space, header->ncolumns * sizeof(GpucolColumn)) :
				  NULL;
	for (uint32_t i = 0; columns != NULL && i < header->ncolumns; i++)
		columns[i] = gpucol_batch_view(header, data, i);
	return columns;
}

static void
accept_batch(GpucolRun *run, GpucolMessage message, const uint8_t *data)
{
	GpucolBatch			batch;
	const GpucolColumn *columns = view_batch(&run->scratch, data, &batch);
	GpucolFrame			frame;

	if (columns == NULL)
		return;
	if (message != GPUCOL_MESSAGE_REGROUP)
		run->rows += batch.nrows;
	if (message != GPUCOL_MESSAGE_BATCH)
		gpucol_groups_add(run->groups, &run->scratch, columns, NULL, batch.nrows);
	else if (gpucol_frame_init(&frame, &run->scratch, run->program, batch.nrows) &&
			 gpucol_frame_bind_columns(&frame, columns, batch.nbytes))
		run_frame(run, &frame, data + batch.bytes_at);
}

static void
accept_result(GpucolRun *run, GpucolMessage message, const void *data)
{
	GpucolBatch			batch;
	const GpucolColumn *columns = view_batch(&run->scratch, data, &batch);

	if (columns == NULL)
		return;
	if (message == GPUCOL_MESSAGE_SPLIT)
		gpucol_groups_split(run->groups, &run->scratch, &batch, columns);
	else if (run->groups == NULL ||
			 !gpucol_groups_merge(run->groups, &run->scratch, &batch, columns))
		gpucol_emit_copy(&run->results, &run->scratch, data, batch.size);
}

/* What is done only to keep columns resident is not worth failing a query for. */
static void
forgive_lack_of_memory(GpucolDevice *device)
{
	if (device->status == GPUCOL_OUT_OF_MEMORY)
		device->status = GPUCOL_OK;
}

static void
accept_pages(GpucolRun *run, const uint8_t *pages, size_t size)
{
	uint32_t	npages = (uint32_t) (size / GPUCOL_PAGE_SIZE);
	GpucolFrame frame;
	uint32_t	nvisible;

	if (!gpucol_frame_init_pages(&frame, &run->scratch, run->program, pages, npages, &nvisible))
		return;
	run->rows += nvisible;
	run_frame(run, &frame, NULL);
	if (!run->loading || gpucol_failed(&run->scratch))
		return;
	gpucol_free_all(&run->scratch);
	run->loading =
		gpucol_resident_load(run->cache, &run->scratch, run->scan, run->program, pages, npages);
	forgive_lack_of_memory(run->scratch.device);
}

static void
scan_resident(GpucolRun *run, const void *data, size_t size)
{
	GpucolResidentReader reader = {
		.program = run->program, .space = &run->scan_space, .results = &run->results};
	GpucolFrame frame;
	void	   *kept;

	forget_scan(run);
	kept = gpucol_allocate_host(&run->scan_space, size);
	if (kept == NULL)
		return;
	reader.scan = run->scan = memcpy(kept, data, size);
	reader.table = run->scan->purpose == GPUCOL_TO_INSPECT ?
					   gpucol_cache_find(run->cache, &run->scan->key) :
					   gpucol_cache_admit(run->cache, run->scan, run->program.host);
	run->loading = reader.table != NULL;
	if (!gpucol_resident_begin(&reader))
		return;
	while (gpucol_resident_next(&reader, &run->scratch, &frame))
	{
		run_frame(run, &frame, NULL);
		gpucol_free_all(&run->scratch);
	}
	run->rows += reader.coverage->rows;
}

static void
summarize(GpucolRun *run, uint32_t database)
{
	GpucolTableSummary *summaries =
		gpucol_allocate_host(&run->scratch, run->cache->ntables * sizeof(GpucolTableSummary));
	size_t count = 0;

	gpucol_cache_sweep(run->cache);
	for (uint32_t i = 0; summaries != NULL && i < run->cache->ntables; i++)
	{
		if (run->cache->tables[i]->key.database == database)
			gpucol_summarize_table(run->cache->tables[i], &summaries[count++]);
	}
	gpucol_emit_bytes(&run->results, &run->scratch, GPUCOL_BATCH_SUMMARIES, summaries,
					  count * sizeof(GpucolTableSummary));
}

static void
accept_patches(GpucolRun *run, const void *data, size_t size)
{
	const GpucolBatch *patches = gpucol_fetch(&run->scratch, data, size);

	if (patches == NULL || run->scan == NULL)
		return;
	gpucol_resident_patch(run->cache, &run->scratch, &run->scan->key, patches, data);
	forgive_lack_of_memory(run->scratch.device);
}

bool
gpucol_run_accept(GpucolRun *run, GpucolMessage message, const void *data, size_t size)
{
	GpucolDevice	   *device = run->scratch.device;
	GpucolLoadedProgram last_program;

	switch (message)
	{
		case GPUCOL_MESSAGE_PROGRAM:
			forget_scan(run);
			gpucol_free_all(&run->program_space);
			run->program = load_program(&run->program_space, data, size);
			break;
		case GPUCOL_MESSAGE_BATCH:
		case GPUCOL_MESSAGE_GROUP_INPUT:
		case GPUCOL_MESSAGE_REGROUP:
			accept_batch(run, message, data);
			break;
		case GPUCOL_MESSAGE_PAGES:
			accept_pages(run, data, size);
			break;
		case GPUCOL_MESSAGE_GROUPING:
			start_groups(run, data);
			break;
		case GPUCOL_MESSAGE_FINISH:
			last_program = load_program(&run->scratch, data, size);
			if (last_program.host != NULL)
				gpucol_groups_finish(run->groups, &run->scratch, last_program);
			break;
		case GPUCOL_MESSAGE_ABSORB:
		case GPUCOL_MESSAGE_SPLIT:
			accept_result(run, message, data);
			break;
		case GPUCOL_MESSAGE_RESIDENT_SCAN:
			scan_resident(run, data, size);
			break;
		case GPUCOL_MESSAGE_VERDICT:
			gpucol_take_verdict(run->cache, data);
			break;
		case GPUCOL_MESSAGE_PATCHES:
			accept_patches(run, data, size);
			break;
		case GPUCOL_MESSAGE_EVICT:
			gpucol_cache_evict(run->cache, data);
			break;
		case GPUCOL_MESSAGE_SUMMARIZE:
			summarize(run, ((const GpucolTableKey *) data)->database);
			break;
	}
	gpucol_free_all(&run->scratch);
	return device->wait(device);
}

bool
gpucol_run_take_result(GpucolRun *run, GpucolResult *result)
{
	return gpucol_dequeue(&run->results, result);
}

size_t
gpucol_run_backlog(const GpucolRun *run)
{
	return run->results.size;
}

const GpucolProgram *
gpucol_run_program(const GpucolRun *run)
{
	return run->program.host;
}

const GpucolGrouping *
gpucol_run_grouping(const GpucolRun *run)
{
	return run->groups != NULL ? &run->groups->grouping : NULL;
}

uint64_t
gpucol_run_rows(const GpucolRun *run)
{
	return run->rows;
}
