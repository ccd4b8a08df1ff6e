/*
 * channel.c
 *		A backend's end of one job in the GPU service.
 *
 * staging.h describes the protocol.  Senders hold back before they take a
 * chunk, not after, so a job that is ahead of the card takes up no staging.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "channel.h"
#include "settings.h"

/* One batch runs, one is ready and one fills. */
#define BATCHES_AHEAD 3

/* The link is much faster than a backend's memcpy(), so a few chunks keep the backend busy. */
#define FETCHES_AHEAD 4

/* A scan is long once it has sent this many chunks' worth. */
#define SHORT_SCAN_CHUNKS 4

/* With more jobs than this, polling takes the processor from those that have work. */
#define MAX_JOBS_TO_POLL 4

/* A freed chunk wakes one waiter.  If that one is cancelled, the others notice within this. */
#define RECHECK_MS 100

/* What Linux maps at a stroke on a fault to read shared memory; a write maps only one page. */
#define FAULT_AROUND_BYTES (64 * 1024)

typedef bool (*Condition)(GpucolChannel *channel, int chunk);

static void
attach(GpucolChannel *channel, GpucolLink *link, GpucolJobId id, size_t batch_size)
{
	*channel = (GpucolChannel){.link = link,
							   .staging = link->staging,
							   .slot = &link->staging->slots[id.slot],
							   .id = id,
							   .batch_size = batch_size};
}

bool
gpucol_channel_open(GpucolChannel *channel, size_t batch_size, GpucolRefusal *refusal)
{
	GpucolLink *link = gpucol_link_open(refusal);
	GpucolJobId id;

	if (link == NULL)
		return false;
	if (!gpucol_staging_open_slot(link->staging, &id))
	{
		gpucol_link_close(link);
		refusal->lasting = false;
		snprintf(refusal->reason, sizeof(refusal->reason),
				 "The GPU service already has %d jobs, which is its limit", GPUCOL_MAX_JOBS);
		return false;
	}
	attach(channel, link, id, batch_size);
	channel->slot->injection = (GpucolInjection){gpucol_inject_failure, gpucol_inject_at};
	return true;
}

bool
gpucol_channel_join(GpucolChannel *channel, dsm_handle staging, GpucolJobId id, size_t batch_size)
{
	GpucolLink *link = gpucol_link_open_handle(staging);

	if (link == NULL)
		return false;
	attach(channel, link, id, batch_size);
	channel->joined = true;
	return true;
}

void
gpucol_channel_give_up_chunks(GpucolChannel *channel)
{
	if (!channel->may_hold_chunks)
		return;

	/* No lock is needed to look, as no other process writes or erases our own ID. */
	for (int i = 0; i < channel->staging->nchunks; i++)
	{
		if (channel->staging->chunks[i].holder == MyProcPid)
			gpucol_staging_give_up(channel->staging, i);
	}
	channel->may_hold_chunks = false;
}

void
gpucol_channel_mark_long_stream(GpucolChannel *channel, bool marked)
{
	if (channel->long_stream != marked)
		pg_atomic_fetch_add_u32(&channel->staging->long_streams, marked ? 1 : -1);
	channel->long_stream = marked;
}

void
gpucol_channel_close(GpucolChannel *channel)
{
	/* A wait that an error cut short would point into memory that may be unmapped below. */
	ConditionVariableCancelSleep();
	gpucol_channel_give_up_chunks(channel);
	gpucol_channel_mark_long_stream(channel, false);
	if (!channel->joined)
		gpucol_staging_close_slot(channel->staging, channel->id);
	gpucol_link_close(channel->link);
	channel->link = NULL;
}

static bool
has_failed(GpucolChannel *channel)
{
	return pg_atomic_read_u32(&channel->staging->stopped) ||
		   pg_atomic_read_u32(&channel->slot->out_of_memory) ||
		   pg_atomic_read_u64(&channel->slot->serial) != channel->id.serial;
}

/* Returns false, for the caller to pass on. */
static bool
note_failure(GpucolChannel *channel)
{
	pg_read_barrier();
	channel->failed = true;
	gpucol_channel_give_up_chunks(channel);
	return false;
}

void
gpucol_channel_report_failure(GpucolChannel *channel)
{
	GpucolStaging *staging = channel->staging;

	if (pg_atomic_read_u32(&staging->stopped))
		ereport(ERROR, (errcode(ERRCODE_SYSTEM_ERROR), errmsg("the GPU service has stopped"),
						errdetail("%s.", staging->stop_reason),
						errhint("Run the statement again, which starts a new service.")));
	ereport(
		ERROR,
		(errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of GPU memory"),
		 errdetail("All queries together may use %llu kB, if other programs leave that much free.",
				   (unsigned long long) pg_atomic_read_u64(&staging->memory_limit) / 1024),
		 errhint(
			 "Lower \"gpucol.batch_size\" or \"gpucol.group_memory\", or raise \"gpucol.device_memory\".")));
}

const char *
gpucol_channel_failure(GpucolChannel *channel)
{
	return pg_atomic_read_u32(&channel->staging->stopped) ? channel->staging->stop_reason :
															"The GPU is out of memory";
}

/* Poll before each sleep: most waits are shorter than it takes to be woken. */
static bool
await(GpucolChannel *channel, ConditionVariable *signal, Condition is_met, int chunk)
{
	TimestampTz began = GetCurrentTimestamp();
	TimestampTz polling_since = began;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		if (has_failed(channel))
			return note_failure(channel);
		if (is_met(channel, chunk))
			break;

		if (GetCurrentTimestamp() - polling_since < gpucol_spin_time &&
			pg_atomic_read_u32(&channel->staging->nused_slots) <= MAX_JOBS_TO_POLL)
		{
			SPIN_DELAY();
			continue;
		}
		ConditionVariablePrepareToSleep(signal);
		if (!is_met(channel, chunk) && !has_failed(channel))
			(void) ConditionVariableTimedSleep(signal, RECHECK_MS, PG_WAIT_EXTENSION);
		ConditionVariableCancelSleep();
		polling_since = GetCurrentTimestamp();
	}
	pg_read_barrier();
	channel->waited_us += GetCurrentTimestamp() - began;
	return true;
}

static bool
chunk_is_free(GpucolChannel *channel, int unused)
{
	return gpucol_has_free_chunk(channel->staging, false);
}

static bool
spare_chunk_is_free(GpucolChannel *channel, int unused)
{
	return gpucol_has_free_chunk(channel->staging, true);
}

static bool
chunk_is_back(GpucolChannel *channel, int chunk)
{
	return !pg_atomic_read_u32(&channel->staging->chunks[chunk].submitted);
}

/* bytes_run is read first, so it cannot seem to be ahead, and vouches for the results before it. */
static uint64
bytes_not_run(GpucolChannel *channel)
{
	uint64 run = pg_atomic_read_u64(&channel->slot->bytes_run);

	pg_read_barrier();
	return pg_atomic_read_u64(&channel->slot->bytes_sent) - run;
}

size_t
gpucol_channel_batch_size(const GpucolChannel *channel)
{
	return Min(channel->batch_size, pg_atomic_read_u64(&channel->staging->batch_size));
}

static bool
card_has_caught_up(GpucolChannel *channel, int unused)
{
	return bytes_not_run(channel) < BATCHES_AHEAD * gpucol_channel_batch_size(channel);
}

static bool
result_is_known(GpucolChannel *channel, int unused)
{
	return bytes_not_run(channel) == 0 || pg_atomic_read_u64(&channel->slot->result_size) > 0;
}

static void
map_chunk(GpucolLink *link, int chunk)
{
	const volatile char *data = gpucol_chunk_data(link->staging, chunk);

	for (size_t at = 0; at < link->staging->chunk_size; at += FAULT_AROUND_BYTES)
		(void) data[at];
	link->mapped[chunk] = true;
}

static int
try_to_take_chunk(GpucolChannel *channel, bool only_spare)
{
	int chunk = gpucol_staging_take(channel->staging, only_spare);

	if (chunk == GPUCOL_NONE)
		return chunk;
	channel->may_hold_chunks = true;
	if (!channel->link->mapped[chunk])
		map_chunk(channel->link, chunk);
	return chunk;
}

/* GPUCOL_NONE if the job has failed. */
static int
take_chunk(GpucolChannel *channel, bool only_spare)
{
	GpucolStaging	  *staging = channel->staging;
	ConditionVariable *freed = only_spare ? &staging->spare_chunk_freed : &staging->chunk_freed;
	int				   chunk = GPUCOL_NONE;

	while (chunk == GPUCOL_NONE &&
		   await(channel, freed, only_spare ? spare_chunk_is_free : chunk_is_free, GPUCOL_NONE))
		chunk = try_to_take_chunk(channel, only_spare);
	return chunk;
}

static bool
submit(GpucolChannel *channel, int chunk, GpucolRequest request)
{
	request.job = channel->id;
	if (gpucol_staging_submit(channel->staging, chunk, &request))
		return true;
	gpucol_wipe_chunk(channel->staging, chunk, &request);
	return note_failure(channel);
}

size_t
gpucol_channel_page_room(const GpucolChannel *channel)
{
	return Min(channel->staging->chunk_size, channel->batch_size);
}

char *
gpucol_channel_begin_pages(GpucolChannel *channel)
{
	if (!await(channel, &channel->slot->changed, card_has_caught_up, GPUCOL_NONE))
		return NULL;
	channel->page_chunk = take_chunk(channel, pg_atomic_read_u64(&channel->slot->bytes_sent) >=
												  SHORT_SCAN_CHUNKS * channel->staging->chunk_size);
	return channel->failed ? NULL : gpucol_chunk_data(channel->staging, channel->page_chunk);
}

void
gpucol_channel_end_pages(GpucolChannel *channel, size_t size)
{
	GpucolRequest request = {.direction = GPUCOL_INBOUND,
							 .message = GPUCOL_MESSAGE_PAGES,
							 .size = size,
							 .total = channel->batch_size};

	if (size > 0)
		(void) submit(channel, channel->page_chunk, request);
	else
		gpucol_staging_give_up(channel->staging, channel->page_chunk);
	channel->may_hold_chunks = false;
}

static void
send_pages(GpucolChannel *channel, const char *pages, size_t size)
{
	size_t room = gpucol_channel_page_room(channel);

	for (size_t at = 0; at < size; at += room)
	{
		size_t piece = Min(size - at, room);
		char  *to = gpucol_channel_begin_pages(channel);

		if (to == NULL)
			return;
		memcpy(to, pages + at, piece);
		gpucol_channel_end_pages(channel, piece);
	}
}

static void
send_whole(GpucolChannel *channel, GpucolMessage message, const char *data, size_t size)
{
	GpucolRequest request = {.direction = GPUCOL_INBOUND, .message = message, .total = size};

	if (!await(channel, &channel->slot->changed, card_has_caught_up, GPUCOL_NONE))
		return;
	for (; request.offset < size; request.offset += request.size)
	{
		int chunk = take_chunk(channel, request.offset > 0);

		if (chunk == GPUCOL_NONE)
			return;
		request.size = Min(size - request.offset, channel->staging->chunk_size);
		memcpy(gpucol_chunk_data(channel->staging, chunk), data + request.offset, request.size);
		if (!submit(channel, chunk, request))
			return;
	}
	channel->may_hold_chunks = false;
}

void
gpucol_channel_send(GpucolChannel *channel, GpucolMessage message, const char *data, size_t size)
{
	if (message == GPUCOL_MESSAGE_PAGES)
		send_pages(channel, data, size);
	else
		send_whole(channel, message, data, size);
}

size_t
gpucol_channel_await_result(GpucolChannel *channel)
{
	GpucolSlot *slot = channel->slot;
	size_t		size;

	pg_atomic_write_u64(&slot->bytes_awaited, pg_atomic_read_u64(&slot->bytes_sent));
	SetLatch(channel->staging->service_latch);
	if (!await(channel, &slot->changed, result_is_known, GPUCOL_NONE))
		return 0;
	size = pg_atomic_read_u64(&slot->result_size);

	/* The results of a job that has just failed may be gone already. */
	pg_read_barrier();
	return has_failed(channel) ? note_failure(channel) : size;
}

/* Copy out a chunk that was submitted as a fetch, and return how much it had. */
static size_t
finish_fetch(GpucolChannel *channel, int chunk, char *result)
{
	GpucolStaging *staging = channel->staging;
	GpucolRequest  request = staging->chunks[chunk].request;

	if (!await(channel, &channel->slot->changed, chunk_is_back, chunk))
		return 0;

	/* The fetches of a job that has failed come back unfilled. */
	if (has_failed(channel))
		return note_failure(channel);
	memcpy(result + request.offset, gpucol_chunk_data(staging, chunk), request.size);
	gpucol_staging_give_up(staging, chunk);
	return request.size;
}

void
gpucol_channel_fetch_result(GpucolChannel *channel, char *to, size_t size)
{
	GpucolRequest request = {.direction = GPUCOL_OUTBOUND};
	int			  awaited[FETCHES_AHEAD] = {};
	size_t		  started = 0;
	size_t		  finished = 0;

	for (size_t copied = 0; copied < size && !channel->failed;)
	{
		int chunk = GPUCOL_NONE;

		if (started == finished)
			chunk = take_chunk(channel, false);
		else if (request.offset < size && started - finished < FETCHES_AHEAD)
			chunk = try_to_take_chunk(channel, true);

		if (channel->failed)
			return;
		if (chunk == GPUCOL_NONE)
		{
			copied += finish_fetch(channel, awaited[finished++ % FETCHES_AHEAD], to);
			continue;
		}
		request.size = Min(size - request.offset, channel->staging->chunk_size);
		(void) submit(channel, chunk, request);
		request.offset += request.size;
		awaited[started++ % FETCHES_AHEAD] = chunk;
	}
	channel->may_hold_chunks = false;
}
