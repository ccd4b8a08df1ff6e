/*
 * batch_file.c
 *		Lists of batches in a temporary file, each on a logical tape.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "utils/logtape.h"
#include "utils/memutils.h"

#include "batch_file.h"
#include "buffer.h"

#define READ_BUFFER_BYTES (8 * BLCKSZ)

typedef struct BatchList
{
	List		*kept;	 /* the first batches, which are in memory */
	int			 nread;	 /* of those */
	LogicalTape *tape;	 /* NULL until the rest begins */
	uint64		 length; /* of the rest */
	bool		 reading;
} BatchList;

struct GpucolBatchFile
{
	MemoryContext	memory;
	size_t			memory_left;
	LogicalTapeSet *tapes; /* NULL until a batch does not fit in memory */
	GpucolBuffer	buffer;
	BatchList		lists[FLEXIBLE_ARRAY_MEMBER];
};

GpucolBatchFile *
gpucol_batch_file_create(uint32 nlists, size_t memory_limit)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpucol batch file", ALLOCSET_DEFAULT_SIZES);
	GpucolBatchFile *file = MemoryContextAllocZero(memory, offsetof(GpucolBatchFile, lists) +
															   nlists * sizeof(BatchList));

	file->memory = file->buffer.context = memory;
	file->memory_left = memory_limit;
	return file;
}

void
gpucol_batch_file_close(GpucolBatchFile *file)
{
	if (file->tapes != NULL)
		LogicalTapeSetClose(file->tapes);
	MemoryContextDelete(file->memory);
}

static void
keep_batch(GpucolBatchFile *file, BatchList *to, const GpucolBatch *batch)
{
	GpucolBuffer copy = {file->memory};

	to->kept =
		lappend(to->kept, memcpy(gpucol_buffer_reserve(&copy, batch->size), batch, batch->size));
	file->memory_left -= Min(copy.size, file->memory_left);
}

static void
write_batch(GpucolBatchFile *file, BatchList *to, const GpucolBatch *batch)
{
	if (file->tapes == NULL)
	{
		PrepareTempTablespaces();
		file->tapes = LogicalTapeSetCreate(false, NULL, -1);
	}
	if (to->tape == NULL)
		to->tape = LogicalTapeCreate(file->tapes);
	LogicalTapeWrite(to->tape, (void *) batch, batch->size);
	to->length++;
}

void
gpucol_batch_file_add(GpucolBatchFile *file, uint32 list, const GpucolBatch *batch)
{
	MemoryContext caller = MemoryContextSwitchTo(file->memory);

	if (file->tapes == NULL && batch->size <= file->memory_left)
		keep_batch(file, &file->lists[list], batch);
	else
		write_batch(file, &file->lists[list], batch);
	MemoryContextSwitchTo(caller);
}

static void
read_exactly(LogicalTape *tape, void *to, size_t size)
{
	if (LogicalTapeRead(tape, to, size) != size)
		elog(ERROR, "a temporary file ends within a batch");
}

static GpucolBatch *
read_batch(GpucolBatchFile *file, LogicalTape *tape)
{
	GpucolBatch	 header;
	GpucolBatch *batch;

	read_exactly(tape, &header, sizeof(header));
	batch = gpucol_buffer_reserve(&file->buffer, header.size);
	*batch = header;
	read_exactly(tape, batch + 1, header.size - sizeof(header));
	return batch;
}

const GpucolBatch *
gpucol_batch_file_next(GpucolBatchFile *file, uint32 list)
{
	BatchList		  *from = &file->lists[list];
	const GpucolBatch *batch;
	MemoryContext	   caller;

	if (from->nread < list_length(from->kept))
		return list_nth(from->kept, from->nread++);
	if (from->length == 0)
		return NULL;
	caller = MemoryContextSwitchTo(file->memory);
	if (!from->reading)
		LogicalTapeRewindForRead(from->tape, READ_BUFFER_BYTES);
	from->reading = true;
	batch = read_batch(file, from->tape);
	if (--from->length == 0)
		LogicalTapeClose(from->tape);
	MemoryContextSwitchTo(caller);
	return batch;
}
