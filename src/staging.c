/*
 * staging.c
 *		The dynamic shared memory through which backends reach the GPU service.
 *
 * The free list of chunks is a stack, so that light use keeps to a few chunks,
 * which stay in the processor's caches and in each process's page table.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "miscadmin.h"

#include "staging.h"

/* A multiple of the size of a page of memory, on any machine. */
#define CHUNKS_ALIGNMENT (64 * 1024)

#define CHUNKS_PER_RESERVED 8

size_t
gpucol_free_shared_memory(void)
{
	struct statvfs space;

	if (dynamic_shared_memory_type != DSM_IMPL_POSIX || statvfs("/dev/shm", &space) != 0 ||
		space.f_blocks == 0)
		return SIZE_MAX;
	return space.f_bavail * space.f_frsize;
}

static void
initialize_chunks(GpucolStaging *staging)
{
	for (int i = 0; i < staging->nchunks; i++)
	{
		staging->chunks[i].next = i + 1 < staging->nchunks ? i + 1 : GPUCOL_NONE;
		pg_atomic_init_u32(&staging->chunks[i].submitted, false);
	}
	staging->free_chunks = 0;
	staging->queue_head = staging->queue_tail = GPUCOL_NONE;
	pg_atomic_init_u32(&staging->nfree_chunks, staging->nchunks);
	ConditionVariableInit(&staging->chunk_freed);
	ConditionVariableInit(&staging->spare_chunk_freed);
}

static void
clear_progress(GpucolSlot *slot)
{
	pg_atomic_init_u64(&slot->bytes_sent, 0);
	pg_atomic_init_u64(&slot->bytes_awaited, 0);
	pg_atomic_init_u64(&slot->rows, 0);
	pg_atomic_init_u64(&slot->engine_us, 0);
	pg_atomic_init_u64(&slot->result_size, 0);
	pg_atomic_init_u64(&slot->backlog, 0);
	pg_atomic_init_u64(&slot->bytes_run, 0);
	pg_atomic_init_u32(&slot->out_of_memory, false);
}

static void
initialize_slots(GpucolStaging *staging)
{
	for (int i = 0; i < GPUCOL_MAX_JOBS; i++)
	{
		GpucolSlot *slot = &staging->slots[i];

		slot->next = i + 1 < GPUCOL_MAX_JOBS ? i + 1 : GPUCOL_NONE;
		pg_atomic_init_u64(&slot->serial, 0);
		ConditionVariableInit(&slot->changed);
		clear_progress(slot);
	}
	staging->free_slots = 0;
	staging->closed_slots = GPUCOL_NONE;
	pg_atomic_init_u32(&staging->nused_slots, 0);
}

dsm_segment *
gpucol_staging_create(size_t size, size_t chunk_size)
{
	size_t		   nchunks;
	dsm_segment	  *segment;
	GpucolStaging *staging;

	/* A container may have as little as 64 MB in all, and parallel queries need their share. */
	size = Min(size, gpucol_free_shared_memory() / 2);
	chunk_size = Min(chunk_size, size);
	chunk_size = Max(TYPEALIGN_DOWN(GPUCOL_PAGE_SIZE, chunk_size), GPUCOL_PAGE_SIZE);
	nchunks = Max(Min(size / chunk_size, GPUCOL_MAX_COPIES), 1);

	segment =
		dsm_create(TYPEALIGN(CHUNKS_ALIGNMENT, sizeof(GpucolStaging)) + nchunks * chunk_size, 0);
	dsm_pin_mapping(segment);

	staging = dsm_segment_address(segment);
	memset(staging, 0, sizeof(*staging));
	staging->service_latch = MyLatch;
	staging->chunk_size = chunk_size;
	staging->chunks_at = TYPEALIGN(CHUNKS_ALIGNMENT, sizeof(GpucolStaging));
	staging->nchunks = (int) nchunks;
	staging->nreserved = staging->nchunks / CHUNKS_PER_RESERVED;
	SpinLockInit(&staging->mutex);
	pg_atomic_init_u32(&staging->stopped, false);
	pg_atomic_init_u32(&staging->has_mail, false);
	pg_atomic_init_u32(&staging->long_streams, 0);
	pg_atomic_init_u64(&staging->memory_used, 0);
	pg_atomic_init_u64(&staging->memory_limit, 0);
	pg_atomic_init_u64(&staging->batch_size, 0);
	initialize_chunks(staging);
	initialize_slots(staging);
	return segment;
}

/* For counters that change only under the mutex. */
static void
adjust(pg_atomic_uint32 *counter, int change)
{
	pg_atomic_write_u32(counter, pg_atomic_read_u32(counter) + change);
}

bool
gpucol_staging_open_slot(GpucolStaging *staging, GpucolJobId *job)
{
	SpinLockAcquire(&staging->mutex);
	job->slot = staging->free_slots;
	if (job->slot != GPUCOL_NONE)
	{
		GpucolSlot *slot = &staging->slots[job->slot];

		staging->free_slots = slot->next;
		job->serial = ++staging->last_serial;
		pg_atomic_write_u64(&slot->serial, job->serial);
		adjust(&staging->nused_slots, 1);
	}
	SpinLockRelease(&staging->mutex);
	return job->slot != GPUCOL_NONE;
}

void
gpucol_staging_close_slot(GpucolStaging *staging, GpucolJobId job)
{
	GpucolSlot *slot = &staging->slots[job.slot];

	SpinLockAcquire(&staging->mutex);
	pg_atomic_write_u64(&slot->serial, 0);
	slot->next = staging->closed_slots;
	staging->closed_slots = job.slot;
	pg_atomic_write_u32(&staging->has_mail, true);
	SpinLockRelease(&staging->mutex);
	SetLatch(staging->service_latch);
}

void
gpucol_staging_free_slot(GpucolStaging *staging, int slot)
{
	clear_progress(&staging->slots[slot]);

	SpinLockAcquire(&staging->mutex);
	staging->slots[slot].next = staging->free_slots;
	staging->free_slots = slot;
	adjust(&staging->nused_slots, -1);
	SpinLockRelease(&staging->mutex);
}

int
gpucol_staging_take(GpucolStaging *staging, bool only_spare)
{
	int chunk = GPUCOL_NONE;

	SpinLockAcquire(&staging->mutex);
	if (gpucol_has_free_chunk(staging, only_spare) && !pg_atomic_read_u32(&staging->stopped))
	{
		chunk = staging->free_chunks;
		staging->free_chunks = staging->chunks[chunk].next;
		staging->chunks[chunk].holder = MyProcPid;
		adjust(&staging->nfree_chunks, -1);
	}
	SpinLockRelease(&staging->mutex);
	return chunk;
}

static void
enqueue(GpucolStaging *staging, int chunk)
{
	staging->chunks[chunk].next = GPUCOL_NONE;
	if (staging->queue_head == GPUCOL_NONE)
		staging->queue_head = chunk;
	else
		staging->chunks[staging->queue_tail].next = chunk;
	staging->queue_tail = chunk;
	pg_atomic_write_u32(&staging->chunks[chunk].submitted, true);
	pg_atomic_write_u32(&staging->has_mail, true);
}

bool
gpucol_staging_submit(GpucolStaging *staging, int chunk, const GpucolRequest *request)
{
	GpucolSlot *slot = &staging->slots[request->job.slot];
	bool		is_open;

	staging->chunks[chunk].request = *request;

	SpinLockAcquire(&staging->mutex);
	is_open = pg_atomic_read_u64(&slot->serial) == request->job.serial;
	if (is_open && request->direction == GPUCOL_INBOUND)
	{
		staging->chunks[chunk].holder = 0;
		pg_atomic_write_u64(&slot->bytes_sent,
							pg_atomic_read_u64(&slot->bytes_sent) + request->size);
	}
	if (is_open)
		enqueue(staging, chunk);
	SpinLockRelease(&staging->mutex);

	SetLatch(staging->service_latch);
	return is_open;
}

GpucolMail
gpucol_staging_collect(GpucolStaging *staging)
{
	GpucolMail mail = {GPUCOL_NONE, GPUCOL_NONE};

	if (!pg_atomic_read_u32(&staging->has_mail))
		return mail;

	SpinLockAcquire(&staging->mutex);
	mail.requests = staging->queue_head;
	mail.closed = staging->closed_slots;
	staging->queue_head = staging->closed_slots = GPUCOL_NONE;
	pg_atomic_write_u32(&staging->has_mail, false);
	SpinLockRelease(&staging->mutex);
	return mail;
}

/* Release the mutex, first freeing the chunk if neither a backend nor the service has it. */
static bool
unlock_and_free_if_unwanted(GpucolStaging *staging, int index)
{
	GpucolStagingChunk *chunk = &staging->chunks[index];
	bool				unwanted = chunk->holder == 0 && !pg_atomic_read_u32(&chunk->submitted);

	if (unwanted)
	{
		chunk->next = staging->free_chunks;
		staging->free_chunks = index;
		adjust(&staging->nfree_chunks, 1);
	}
	SpinLockRelease(&staging->mutex);

	if (unwanted)
		ConditionVariableSignal(&staging->chunk_freed);
	if (unwanted && gpucol_has_free_chunk(staging, true))
		ConditionVariableSignal(&staging->spare_chunk_freed);
	return unwanted;
}

void
gpucol_staging_give_up(GpucolStaging *staging, int chunk)
{
	SpinLockAcquire(&staging->mutex);
	staging->chunks[chunk].holder = 0;
	(void) unlock_and_free_if_unwanted(staging, chunk);
}

void
gpucol_staging_complete(GpucolStaging *staging, int chunk)
{
	GpucolSlot *slot = &staging->slots[staging->chunks[chunk].request.job.slot];

	/* A backend that awaits the chunk reads this flag without the mutex. */
	pg_write_barrier();
	SpinLockAcquire(&staging->mutex);
	pg_atomic_write_u32(&staging->chunks[chunk].submitted, false);
	if (!unlock_and_free_if_unwanted(staging, chunk))
		ConditionVariableBroadcast(&slot->changed);
}

/* Idle backends keep the segment in being, and must not keep its space from the next service. */
static void
discard_unheld_chunks(GpucolStaging *staging)
{
#ifdef MADV_REMOVE
	/* madvise() rounds a length up to whole pages, which would reach into a neighbor. */
	if (staging->chunk_size % sysconf(_SC_PAGESIZE) != 0)
		return;
	for (int i = 0; i < staging->nchunks; i++)
	{
		if (staging->chunks[i].holder == 0)
			(void) madvise(gpucol_chunk_data(staging, i), staging->chunk_size, MADV_REMOVE);
	}
#endif
}

void
gpucol_staging_stop(GpucolStaging *staging, const char *reason)
{
	strlcpy(staging->stop_reason, reason, sizeof(staging->stop_reason));
	pg_write_barrier();
	SpinLockAcquire(&staging->mutex);
	pg_atomic_write_u32(&staging->stopped, true);
	SpinLockRelease(&staging->mutex);

	ConditionVariableBroadcast(&staging->chunk_freed);
	ConditionVariableBroadcast(&staging->spare_chunk_freed);
	for (int i = 0; i < GPUCOL_MAX_JOBS; i++)
		ConditionVariableBroadcast(&staging->slots[i].changed);
	discard_unheld_chunks(staging);
}
