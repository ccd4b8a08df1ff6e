/*
 * staging.h
 *		The dynamic shared memory through which backends reach the GPU service.
 *
 * It has a slot for each job, and one pool of pinned chunks for all of them.
 *
 * 1. To send, a backend takes a chunk, fills it and submits it.  The service
 *	  copies it to the card at once, and frees it when that copy is done.
 * 2. To receive, a backend takes a chunk and submits it as a fetch.  The
 *	  service fills it with a piece of the oldest result and hands it back.
 *
 * Messages wait for their turn, and results for their reader, on the card and
 * never here.  A backend waits for a chunk only while it holds none.  So every
 * chunk is soon free again, and no job can hold up another.  Long scans would
 * still take each chunk as it came free, so they leave a few to the others.
 *
 * Each service makes a segment of its own, which is useless once it has stopped.
 */
#ifndef GPUCOL_STAGING_H
#define GPUCOL_STAGING_H

#include "storage/condition_variable.h"
#include "storage/latch.h"

#include "engine.h"
#include "settings.h"
#include "shared.h"

#define GPUCOL_MAX_JOBS 1024
#define GPUCOL_NONE (-1) /* no chunk, or no slot */

/* The serial number tells a job from later ones in the same slot. */
typedef struct GpucolJobId
{
	int	   slot;
	uint64 serial;
} GpucolJobId;

typedef struct GpucolRequest
{
	GpucolJobId		job;
	GpucolDirection direction;
	GpucolMessage	message;
	size_t			size;
	size_t			offset; /* in the message or the result; pages go wherever there is room */
	size_t			total;	/* the message's size; for pages, the most that it may have */
} GpucolRequest;

typedef struct GpucolStagingChunk
{
	int				 next;	 /* in the free list or the queue */
	pid_t			 holder; /* the backend that has it or awaits it, or 0 */
	pg_atomic_uint32 submitted;
	GpucolRequest	 request;
} GpucolStagingChunk;

typedef struct GpucolInjection
{
	GpucolInjectedFailure failure;
	int					  at;
} GpucolInjection;

typedef struct GpucolSlot
{
	int				  next;	  /* in the free list or the closed list */
	pg_atomic_uint64  serial; /* 0 unless it is open */
	ConditionVariable changed;

	/* Written by backends */
	GpucolInjection	 injection; /* before the first request */
	pg_atomic_uint64 bytes_sent;
	pg_atomic_uint64 bytes_awaited; /* run that many, even if more pages would fit */

	/* Written by the service, bytes_run last */
	pg_atomic_uint64 rows;
	pg_atomic_uint64 engine_us;
	pg_atomic_uint64 result_size; /* of the oldest, or 0 */
	pg_atomic_uint64 backlog;
	pg_atomic_uint64 bytes_run;
	pg_atomic_uint32 out_of_memory;
} GpucolSlot;

typedef struct GpucolStaging
{
	/* Constant */
	Latch *service_latch;
	size_t chunk_size;
	size_t chunks_at;
	int	   nchunks;
	int	   nreserved; /* free chunks that a long scan does not take */
	bool   pinned;

	/* Written by the service */
	char			 stop_reason[GPUCOL_REASON_SIZE];
	pg_atomic_uint32 stopped;
	pg_atomic_uint64 memory_used;
	pg_atomic_uint64 memory_limit;
	pg_atomic_uint64 batch_size; /* the largest batch of pages for which every job has room */

	/* Written by backends */
	pg_atomic_uint32 long_streams;

	GpucolSlot		   slots[GPUCOL_MAX_JOBS];
	GpucolStagingChunk chunks[GPUCOL_MAX_COPIES];

	/* The mutex protects the lists, and each chunk's holder.  The atomics are for polling. */
	slock_t			  mutex;
	int				  free_chunks;
	int				  queue_head;
	int				  queue_tail;
	int				  free_slots;
	int				  closed_slots;
	uint64			  last_serial;
	pg_atomic_uint32  nfree_chunks;
	pg_atomic_uint32  nused_slots;
	pg_atomic_uint32  has_mail; /* the queue or the closed list is not empty */
	ConditionVariable chunk_freed;
	ConditionVariable spare_chunk_freed; /* one beyond those reserved */
} GpucolStaging;

/* The heads of two lists.  No request for a job comes after its closing. */
typedef struct GpucolMail
{
	int requests; /* chunks, oldest first */
	int closed;	  /* slots */
} GpucolMail;

static inline char *
gpucol_chunk_data(GpucolStaging *staging, int chunk)
{
	return (char *) staging + staging->chunks_at + chunk * staging->chunk_size;
}

static inline bool
gpucol_has_free_chunk(GpucolStaging *staging, bool only_spare)
{
	return (int) pg_atomic_read_u32(&staging->nfree_chunks) > (only_spare ? staging->nreserved : 0);
}

/* Before a chunk that was filled for this request is given up. */
static inline void
gpucol_wipe_chunk(GpucolStaging *staging, int chunk, const GpucolRequest *request)
{
	if (request->direction == GPUCOL_INBOUND && gpucol_message_is_secret(request->message))
		explicit_bzero(gpucol_chunk_data(staging, chunk), request->size);
}

/* The room for new dynamic shared memory, or SIZE_MAX if that is not known. */
extern size_t gpucol_free_shared_memory(void);

/* For backends.  None of these waits. */
extern bool gpucol_staging_open_slot(GpucolStaging *staging, GpucolJobId *job);
extern void gpucol_staging_close_slot(GpucolStaging *staging, GpucolJobId job);
extern int	gpucol_staging_take(GpucolStaging *staging, bool only_spare);
/* False if the job is closed; the caller then still holds the chunk. */
extern bool gpucol_staging_submit(GpucolStaging *staging, int chunk, const GpucolRequest *request);
/* Give up a chunk that this process holds or awaits. */
extern void gpucol_staging_give_up(GpucolStaging *staging, int chunk);

/* For the service. */
extern dsm_segment *gpucol_staging_create(size_t size, size_t chunk_size);
extern GpucolMail	gpucol_staging_collect(GpucolStaging *staging);
extern void			gpucol_staging_complete(GpucolStaging *staging, int chunk);
extern void			gpucol_staging_free_slot(GpucolStaging *staging, int slot);
extern void			gpucol_staging_stop(GpucolStaging *staging, const char *reason);

#endif
