/*
 * results.c
 *		Compact chosen rows of columns into batches, and queue them.
 */
#include <stdlib.h>

#include "passes.h"
#include "reorder.h"
#include "results.h"

/* A backend holds one result at a time, so these bound its memory. */
#define MAX_RESULT_ROWS ((uint32_t) 1 << 18)
#define MAX_RESULT_BYTES ((uint64_t) 1 << 28)

typedef struct GpucolQueued
{
	struct GpucolQueued *next;
	GpucolResult		 result;
} GpucolQueued;

/* Some rows of a selection, on their way into one batch. */
typedef struct Slice
{
	GpucolWorkspace		   space;
	const GpucolSelection *selection;
	uint32_t			   first;
	GpucolBatch			  *header;
	GpucolPackStrings	  *strings; /* by column, with offsets only where strings are copied */
} Slice;

static void
gather_column(Slice *slice, uint32_t index, GpucolColumn to)
{
	const GpucolSelection *selection = slice->selection;
	bool own_positions = selection->last_positions != NULL && index + 1 == selection->ncolumns;
	const int64_t *positions = own_positions ? selection->last_positions : selection->positions;

	gpucol_gather_column(&slice->space, selection->columns[index], positions + slice->first, to);
}

GpucolPackStrings
gpucol_measure_strings(GpucolWorkspace *space, GpucolColumn column, uint32_t nrows)
{
	GpucolScanCounts  scan = {nrows + 1,
							  gpucol_allocate_zeroed(space, (nrows + 1) * sizeof(uint64_t))};
	GpucolPackStrings strings = {.nitems = nrows, .from = column, .offsets = scan.counts};

	gpucol_run_pass(space, GPUCOL_PASS_MEASURE_STRINGS, &strings);
	gpucol_run_pass(space, GPUCOL_PASS_SCAN, &scan);
	return strings;
}

uint64_t
gpucol_measured_bytes(GpucolWorkspace *space, const GpucolPackStrings *strings)
{
	return gpucol_failed(space) ? 0 : gpucol_fetch_word(space, strings->offsets + strings->nitems);
}

static uint64_t
measure_column(Slice *slice, uint32_t index)
{
	GpucolColumn gathered =
		gpucol_allocate_column(&slice->space, GPUCOL_BYTES, slice->header->nrows, true);
	GpucolPackStrings *strings = &slice->strings[index];

	gathered.bytes = slice->selection->columns[index].bytes;
	gather_column(slice, index, gathered);
	*strings = gpucol_measure_strings(&slice->space, gathered, gathered.nrows);
	strings->first_offset = (uint32_t) slice->header->nbytes;
	return gpucol_measured_bytes(&slice->space, strings);
}

static bool
lay_out(Slice *slice, uint32_t nrows)
{
	const GpucolSelection *selection = slice->selection;
	uint64_t			   at = gpucol_batch_header_size(selection->ncolumns);
	GpucolBatch			  *header = slice->header = gpucol_allocate_host(&slice->space, at);

	slice->strings =
		gpucol_allocate_host(&slice->space, selection->ncolumns * sizeof(GpucolPackStrings));
	if (header == NULL || slice->strings == NULL)
		return false;
	*header = (GpucolBatch){.nrows = nrows,
							.ncolumns = selection->ncolumns,
							.kind = selection->kind,
							.set = (uint16_t) selection->set,
							.part = (uint16_t) selection->part};

	for (uint32_t i = 0; i < selection->ncolumns; i++)
	{
		const GpucolColumn *column = &selection->columns[i];
		GpucolBatchColumn  *stored = &gpucol_batch_columns(header)[i];

		*stored = (GpucolBatchColumn){.values_at = at, .nrows = nrows, .type = column->type};
		at += GPUCOL_ALIGN_UP((uint64_t) nrows * gpucol_type_width(column->type));
		if (column->states != NULL)
		{
			stored->states_at = at;
			at += GPUCOL_ALIGN_UP((uint64_t) nrows);
		}
		stored->borrowed = column->type == GPUCOL_BYTES && column->bytes == selection->input_bytes;
		if (column->type == GPUCOL_BYTES && !stored->borrowed)
			header->nbytes += measure_column(slice, i);
	}
	header->bytes_at = at;
	header->size = at + GPUCOL_ALIGN_UP(header->nbytes);
	return !gpucol_failed(&slice->space);
}

static void
fill(Slice *slice, void *data)
{
	GpucolDevice *device = slice->space.device;

	device->upload(device, data, slice->header, gpucol_batch_header_size(slice->header->ncolumns));
	for (uint32_t i = 0; i < slice->header->ncolumns; i++)
	{
		GpucolColumn	   to = gpucol_batch_view(slice->header, data, i);
		GpucolPackStrings *strings = &slice->strings[i];

		if (strings->offsets == NULL)
		{
			gather_column(slice, i, to);
			continue;
		}
		strings->spans = to.values;
		strings->bytes = to.bytes;
		gpucol_run_pass(&slice->space, GPUCOL_PASS_PACK_STRINGS, strings);
		if (to.states != NULL)
			device->copy(device, to.states, strings->from.states, to.nrows);
	}
}

void
gpucol_release_result(GpucolDevice *device, GpucolResult result)
{
	if (result.on_host)
		free(result.data);
	else if (result.data != NULL)
		device->release(device, result.data, result.size);
}

/* Queue a result that is still to be filled; NULL on failure. */
static void *
enqueue(GpucolResults *results, GpucolDevice *device, size_t size, bool on_host)
{
	GpucolResult  result = {on_host ? calloc(1, size) : device->allocate(device, size), size,
							on_host};
	GpucolQueued *queued = result.data != NULL ? calloc(1, sizeof(GpucolQueued)) : NULL;

	if (queued == NULL)
	{
		gpucol_device_fail(device, GPUCOL_OUT_OF_MEMORY, "out of host memory");
		gpucol_release_result(device, result);
		return NULL;
	}
	queued->result = result;
	*(results->first == NULL ? &results->first : &results->last->next) = queued;
	results->last = queued;
	results->size += size;
	return result.data;
}

void
gpucol_emit_bytes(GpucolResults *results, GpucolWorkspace *space, GpucolBatchKind kind,
				  const void *bytes, size_t size)
{
	size_t		at = gpucol_batch_header_size(0);
	GpucolBatch header = {
		.size = at + GPUCOL_ALIGN_UP(size), .bytes_at = at, .nbytes = size, .kind = kind};
	uint8_t *data =
		gpucol_failed(space) ? NULL : enqueue(results, space->device, header.size, true);

	if (data == NULL)
		return;
	memcpy(data, &header, sizeof(header));
	memcpy(data + at, bytes, size);
}

void
gpucol_emit_copy(GpucolResults *results, GpucolWorkspace *space, const void *batch, size_t size)
{
	void *data = enqueue(results, space->device, size, false);

	if (data != NULL)
		space->device->copy(space->device, data, batch, size);
}

bool
gpucol_dequeue(GpucolResults *results, GpucolResult *result)
{
	GpucolQueued *queued = results->first;

	if (queued == NULL)
		return false;
	*result = queued->result;
	results->first = queued->next;
	results->size -= result->size;
	free(queued);
	return true;
}

/* False if the rows have too many bytes for one batch, and may be split. */
static bool
emit_slice(GpucolResults *results, Slice *slice, uint32_t nrows)
{
	void *data;

	if (!lay_out(slice, nrows))
		return true;
	if (slice->header->nbytes > MAX_RESULT_BYTES && nrows > 1 && !slice->selection->whole)
		return false;
	if (slice->header->nbytes > UINT32_MAX)
		gpucol_device_fail(slice->space.device, GPUCOL_OUT_OF_MEMORY,
						   "a result has over 4 GB of strings");
	data = enqueue(results, slice->space.device, slice->header->size, false);
	if (data != NULL)
		fill(slice, data);
	return true;
}

void
gpucol_emit(GpucolResults *results, GpucolWorkspace *space, const GpucolSelection *selection)
{
	Slice	 slice = {.space = {.device = space->device}, .selection = selection};
	uint32_t most = selection->whole ? selection->nrows : MAX_RESULT_ROWS;

	if (selection->nrows == 0 && !selection->whole)
		return;
	do
	{
		uint32_t nrows =
			selection->nrows - slice.first < most ? selection->nrows - slice.first : most;

		if (emit_slice(results, &slice, nrows))
			slice.first += nrows;
		else
			most = nrows / 2;
		gpucol_free_all(&slice.space);
	} while (slice.first < selection->nrows && !gpucol_failed(space));
}
