/*
 * service_queues.c
 *		Each job's messages and results on the card, and the copies that fill and empty them.
 *
 * Chunks are put together into messages in the card's memory.  Pages from any
 * number of readers are packed into one message until it is full.
 *
 * Chunks also move while the engine waits for a kernel, so moving them must
 * never call the engine or free what it may be using.  It only marks a job as
 * closed or failed, and service_jobs.c clears up between messages.
 */
#include "postgres.h"

#include "resident.h"
#include "service_memory.h"
#include "service_queues.h"
#include "settings.h"

typedef struct Result
{
	dlist_node	 node;
	GpucolResult block;
	size_t		 fetched;
} Result;

typedef struct Copy
{
	dlist_node			 node;
	GpucolServedJob		*job;
	GpucolQueuedMessage *message; /* NULL for a fetch */
} Copy;

dlist_head gpucol_served_jobs;

static GpucolCard	 *card;
static GpucolStaging *staging;
static GpucolCache	 *cache;

static GpucolServedJob *jobs;	/* by slot */
static Copy			   *copies; /* by chunk, whose number is also its ticket on the card */
static dlist_head		under_way[GPUCOL_DIRECTIONS];

/* What has been collected but not yet dealt with, because its first chunk waits for memory. */
static GpucolMail mail = {GPUCOL_NONE, GPUCOL_NONE};
static size_t	  queued_bytes; /* the capacity of all messages */

void
gpucol_queues_begin(GpucolCard *service_card, GpucolStaging *service_staging,
					GpucolCache *service_cache)
{
	card = service_card;
	staging = service_staging;
	cache = service_cache;
	jobs = palloc0(GPUCOL_MAX_JOBS * sizeof(GpucolServedJob));
	copies = palloc0(staging->nchunks * sizeof(Copy));
	dlist_init(&gpucol_served_jobs);
	for (int i = 0; i < GPUCOL_DIRECTIONS; i++)
		dlist_init(&under_way[i]);
}

static GpucolServedJob *
find_job(int slot)
{
	GpucolServedJob *job = &jobs[slot];

	if (job->slot == NULL)
	{
		GpucolInjection injection = staging->slots[slot].injection;

		*job = (GpucolServedJob){.slot = &staging->slots[slot]};
		if (injection.failure == GPUCOL_INJECT_FAILED_ALLOCATION)
			job->allocations_left = injection.at;
		dlist_init(&job->messages);
		dlist_init(&job->results);
		dlist_push_tail(&gpucol_served_jobs, &job->node);
	}
	return job;
}

/* After a fault it is the whole service that fails, and says why. */
void
gpucol_fail_job(GpucolServedJob *job)
{
	job->failed = true;
	if (card->device.status == GPUCOL_FAULT)
		return;
	pg_atomic_write_u32(&job->slot->out_of_memory, true);
	ConditionVariableBroadcast(&job->slot->changed);
}

static Result *
oldest_result(GpucolServedJob *job)
{
	return dlist_is_empty(&job->results) ? NULL : dlist_head_element(Result, node, &job->results);
}

void
gpucol_publish_results(GpucolServedJob *job)
{
	Result *oldest = oldest_result(job);

	pg_atomic_write_u64(&job->slot->backlog, job->backlog);
	pg_atomic_write_u64(&job->slot->result_size, oldest != NULL ? oldest->block.size : 0);
}

static void
free_result(GpucolServedJob *job, Result *result)
{
	job->backlog -= result->block.size;
	gpucol_release_result(&card->device, result->block);
	dlist_delete(&result->node);
	pfree(result);
}

void
gpucol_free_message(GpucolQueuedMessage *message)
{
	if (gpucol_message_is_secret(message->kind))
	{
		gpucol_device_wipe(&card->device, message->data, message->size);
		(void) card->device.wait(&card->device);
	}
	queued_bytes -= message->capacity;
	if (gpucol_message_is_on_host(message->kind))
		free(message->data);
	else
		card->release_inbound(card, message->data, message->capacity);
	pfree(message);
}

static bool
continues(const GpucolQueuedMessage *message, const GpucolRequest *request)
{
	return message->kind == request->message && message->size + request->size <= message->capacity;
}

/* Pages can be cut into messages anywhere. */
static size_t
least_capacity_for(const GpucolRequest *request)
{
	return request->message == GPUCOL_MESSAGE_PAGES ? request->size : request->total;
}

/* The message that a chunk belongs to; NULL if the card has no room for it. */
static GpucolQueuedMessage *
message_for(GpucolServedJob *job, const GpucolRequest *request, bool last_resort)
{
	size_t capacity = Max(Min(request->total, cache->batch_size), least_capacity_for(request));
	GpucolQueuedMessage *message;
	char				*data;

	if (!dlist_is_empty(&job->messages))
	{
		message = dlist_tail_element(GpucolQueuedMessage, node, &job->messages);
		if (continues(message, request))
			return message;
	}

	if (!last_resort && queued_bytes > 0 && queued_bytes + capacity > gpucol_memory_for_queue())
		return NULL;
	data = gpucol_message_is_on_host(request->message) ? malloc(capacity) :
														 gpucol_memory_for_message(capacity);
	if (data == NULL && capacity > least_capacity_for(request))
	{
		capacity = least_capacity_for(request);
		data = gpucol_memory_for_message(capacity);
	}
	if (data == NULL)
		return NULL;
	queued_bytes += capacity;
	message = palloc(sizeof(GpucolQueuedMessage));
	*message = (GpucolQueuedMessage){.kind = request->message, .data = data, .capacity = capacity};
	dlist_push_tail(&job->messages, &message->node);
	return message;
}

/* The next result is announced before the last piece of this one is handed over. */
static void
count_fetched(GpucolServedJob *job, size_t size)
{
	Result *result = dlist_head_element(Result, node, &job->results);

	result->fetched += size;
	if (result->fetched < result->block.size)
		return;
	gpucol_count(GPUCOL_COUNT_BYTES_FROM_GPU, result->block.size);
	free_result(job, result);
	gpucol_publish_results(job);
}

static void
finish_copy(int chunk)
{
	const Copy *copy = &copies[chunk];

	copy->job->copies--;
	if (copy->message != NULL)
		copy->message->copies--;
	else
		count_fetched(copy->job, staging->chunks[chunk].request.size);
	gpucol_wipe_chunk(staging, chunk, &staging->chunks[chunk].request);
	gpucol_staging_complete(staging, chunk);
}

static void
copy_chunk(int chunk, void *to, const void *from, bool on_host)
{
	const GpucolRequest *request = &staging->chunks[chunk].request;

	if (on_host)
	{
		memcpy(to, from, request->size);
		finish_copy(chunk);
		return;
	}
	card->start_copy(card, chunk, request->direction, to, from, request->size);
	dlist_push_tail(&under_way[request->direction], &copies[chunk].node);
}

/* False if the chunk has to wait for room on the card. */
static bool
start_copy(int chunk, bool last_resort)
{
	const GpucolRequest *request = &staging->chunks[chunk].request;
	char				*staged = gpucol_chunk_data(staging, chunk);
	GpucolServedJob		*job = find_job(request->job.slot);
	GpucolQueuedMessage *message = NULL;

	if (!job->failed && request->direction == GPUCOL_INBOUND)
	{
		message = message_for(job, request, last_resort);
		if (message == NULL)
			return false;
	}
	if (job->failed)
	{
		gpucol_wipe_chunk(staging, chunk, request);
		if (card->device.status != GPUCOL_FAULT)
			gpucol_staging_complete(staging, chunk);
		return true;
	}

	job->copies++;
	copies[chunk] = (Copy){.job = job, .message = message};
	if (message != NULL)
	{
		char *end = message->data + message->size;

		message->size += request->size;
		message->copies++;
		job->bytes_arrived += request->size;
		copy_chunk(chunk, end, staged, gpucol_message_is_on_host(message->kind));
	}
	else
	{
		GpucolResult result = dlist_head_element(Result, node, &job->results)->block;

		copy_chunk(chunk, staged, (const char *) result.data + request->offset, result.on_host);
	}
	return true;
}

static bool
finish_oldest_copy(dlist_head *queue)
{
	Copy *copy = dlist_head_element(Copy, node, queue);
	int	  chunk = (int) (copy - copies);

	if (!card->copy_done(card, chunk))
		return false;
	dlist_delete(&copy->node);
	finish_copy(chunk);
	return true;
}

static bool
deliver_first_request(bool last_resort)
{
	/* Read the link first: a chunk that is completed at once goes on another list. */
	int next = staging->chunks[mail.requests].next;

	if (!start_copy(mail.requests, last_resort))
		return false;
	mail.requests = next;
	return true;
}

/* It stops at a chunk for which the card has no room. */
bool
gpucol_deliver_mail(void)
{
	bool started = false;

	for (; gpucol_chunk_waits(); started = true)
	{
		if (!deliver_first_request(false))
			return started;
	}
	for (; mail.closed != GPUCOL_NONE; mail.closed = staging->slots[mail.closed].next)
		find_job(mail.closed)->closed = true;
	return started;
}

bool
gpucol_move_chunks(void)
{
	bool busy = false;

	/* A chunk that waits for memory is tried again only between messages. */
	if (!gpucol_chunk_waits())
	{
		mail = gpucol_staging_collect(staging);
		busy = gpucol_deliver_mail();
	}
	for (int i = 0; i < GPUCOL_DIRECTIONS; i++)
	{
		busy |= !dlist_is_empty(&under_way[i]);
		while (!dlist_is_empty(&under_way[i]) && finish_oldest_copy(&under_way[i]))
			;
	}
	return busy;
}

bool
gpucol_chunk_waits(void)
{
	return mail.requests != GPUCOL_NONE;
}

/* With nothing left to run, no memory comes free by itself for the chunk that waits. */
void
gpucol_resolve_shortage(void)
{
	const GpucolRequest *request = &staging->chunks[mail.requests].request;

	if (!dlist_is_empty(&under_way[GPUCOL_INBOUND]) || !dlist_is_empty(&under_way[GPUCOL_OUTBOUND]))
		return;
	if (deliver_first_request(true))
		(void) gpucol_deliver_mail();
	else if (!gpucol_memory_reclaim(least_capacity_for(request)))
		gpucol_fail_job(find_job(request->job.slot));
}

bool
gpucol_has_message_ready(GpucolServedJob *job)
{
	GpucolQueuedMessage *message;

	if (dlist_is_empty(&job->messages))
		return false;
	message = dlist_head_element(GpucolQueuedMessage, node, &job->messages);
	if (message->copies > 0)
		return false;
	if (message->size == message->capacity)
		return true;

	/* Pages need not fill their message if something follows or awaits them, or memory is short. */
	return message->kind == GPUCOL_MESSAGE_PAGES &&
		   (dlist_has_next(&job->messages, &message->node) || message->size >= cache->batch_size ||
			gpucol_chunk_waits() ||
			pg_atomic_read_u64(&job->slot->bytes_awaited) == job->bytes_arrived);
}

void
gpucol_collect_results(GpucolServedJob *job)
{
	GpucolResult block;

	while (gpucol_run_take_result(job->run, &block))
	{
		Result *result = palloc0(sizeof(Result));

		result->block = block;
		job->backlog += block.size;
		dlist_push_tail(&job->results, &result->node);
	}
}

void
gpucol_empty_queues(GpucolServedJob *job)
{
	while (!dlist_is_empty(&job->messages))
		gpucol_free_message(
			dlist_container(GpucolQueuedMessage, node, dlist_pop_head_node(&job->messages)));
	for (Result *result = oldest_result(job); result != NULL; result = oldest_result(job))
		free_result(job, result);
}

void
gpucol_forget_job(GpucolServedJob *job)
{
	dlist_delete(&job->node);
	job->slot = NULL;
	gpucol_staging_free_slot(staging, (int) (job - jobs));
}
