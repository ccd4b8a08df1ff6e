/*
 * service_jobs.c
 *		Give the GPU service's jobs their turns in the engine.
 *
 * Jobs whose oldest message has arrived take turns, a message at a time.  They
 * share the engine's time equally, so a short query passes any number of long ones.
 */
#include "postgres.h"

#include "postmaster/interrupt.h"
#include "utils/timestamp.h"

#include "resident.h"
#include "service_cache.h"
#include "service_jobs.h"
#include "service_memory.h"
#include "service_queues.h"
#include "settings.h"

/* How long a scan of resident columns goes on while other jobs wait. */
#define TURN_US 5000

static GpucolCard	 *card;
static GpucolStaging *staging;
static GpucolCache	 *cache;

/* The engine's time that a job would have had by now, had it always been ready. */
static int64 fair_share_us;

static GpucolServedJob *running;
static TimestampTz		turn_began;

static bool turn_is_over(void);

void
gpucol_jobs_begin(GpucolCard *service_card, GpucolStaging *service_staging,
				  GpucolCache *service_cache)
{
	card = service_card;
	staging = service_staging;
	cache = service_cache;
	cache->turn_is_over = turn_is_over;
}

static void
publish_memory_used(void)
{
	pg_atomic_write_u64(&staging->memory_used, card->device.memory_used);
}

/* Free what a closed or failed job has on the card, and a closed one's slot. */
static void
clear_up(GpucolServedJob *job)
{
	gpucol_empty_queues(job);
	if (job->run != NULL)
		gpucol_run_destroy(job->run);
	job->run = NULL;
	publish_memory_used();

	if (job->closed)
		gpucol_forget_job(job);
}

/* Whether a test has asked for this failure at the job's next message. */
static bool
is_injected(const GpucolServedJob *job, GpucolInjectedFailure failure)
{
	GpucolInjection injection = job->slot->injection;

	return injection.failure == failure && injection.at == job->messages_run + 1;
}

static void
inject_failure(const GpucolServedJob *job)
{
	if (is_injected(job, GPUCOL_INJECT_OUT_OF_MEMORY))
		gpucol_device_fail(&card->device, GPUCOL_OUT_OF_MEMORY, "injected");
	else if (is_injected(job, GPUCOL_INJECT_ILLEGAL_ADDRESS))
		card->provoke_fault(card);
	else if (is_injected(job, GPUCOL_INJECT_TERMINATION))
		ShutdownRequestPending = true;
}

/* Counters come before results, so that a statement's rows are counted by the time it ends. */
static void
publish_progress(GpucolServedJob *job, size_t bytes)
{
	GpucolSlot *slot = job->slot;
	uint64		rows = gpucol_run_rows(job->run) - pg_atomic_read_u64(&slot->rows);

	gpucol_count(GPUCOL_COUNT_GPU_ROWS, rows);
	gpucol_count(GPUCOL_COUNT_EMULATED_ROWS, card->facts.emulated ? rows : 0);
	gpucol_count(GPUCOL_COUNT_BYTES_TO_GPU, bytes);
	pg_atomic_fetch_add_u64(&slot->rows, (int64) rows);
	pg_atomic_fetch_add_u64(&slot->engine_us, GetCurrentTimestamp() - turn_began);
	gpucol_publish_results(job);
	pg_atomic_fetch_add_u64(&slot->bytes_run, (int64) bytes);
	ConditionVariableBroadcast(&slot->changed);
}

static void
run_message(GpucolServedJob *job)
{
	/* Off the list, it gets no more pages while it runs. */
	GpucolQueuedMessage *message =
		dlist_container(GpucolQueuedMessage, node, dlist_pop_head_node(&job->messages));
	GpucolDevice *device = &card->device;

	inject_failure(job);
	gpucol_memory_inject(&job->allocations_left);
	job->messages_run++;
	if (job->run == NULL)
		job->run = gpucol_run_create(device, cache);

	if (job->run != NULL &&
		gpucol_run_accept(job->run, message->kind, message->data, message->size))
	{
		gpucol_collect_results(job);
		gpucol_cache_tend();
		publish_progress(job, message->size);
	}
	else
		gpucol_fail_job(job);

	if (device->status == GPUCOL_OUT_OF_MEMORY)
	{
		/* Kernels that were launched before the failure may still be reading the message. */
		device->status = GPUCOL_OK;
		(void) device->wait(device);
	}
	gpucol_free_message(message);
	publish_memory_used();
}

static bool
is_ready(GpucolServedJob *job)
{
	return !job->closed && !job->failed && !is_injected(job, GPUCOL_INJECT_STALL) &&
		   gpucol_has_message_ready(job);
}

/* The ready job that has had the least of the engine, or NULL. */
static GpucolServedJob *
next_in_turn(int *nready)
{
	GpucolServedJob *next = NULL;
	dlist_iter		 iter;

	*nready = 0;
	dlist_foreach(iter, &gpucol_served_jobs)
	{
		GpucolServedJob *job = dlist_container(GpucolServedJob, node, iter.cur);

		if (!is_ready(job))
			continue;
		++*nready;

		/* A new job starts level with the others. */
		if (job->served_us == 0)
			job->served_us = fair_share_us;
		if (next == NULL || job->served_us < next->served_us)
			next = job;
	}
	return next;
}

/* The engine asks this between the frames of a scan of resident columns. */
static bool
turn_is_over(void)
{
	int nready;

	/* Kernels that are only queued have taken no time yet.  A lone job is spared the wait. */
	if (pg_atomic_read_u32(&staging->nused_slots) > 1)
		(void) card->device.wait(&card->device);
	else
		card->while_waiting(true);

	if (running->closed || gpucol_chunk_waits())
		return true;
	(void) next_in_turn(&nready);
	return nready > (is_ready(running) ? 1 : 0) && GetCurrentTimestamp() - turn_began >= TURN_US;
}

static bool
take_turn(void)
{
	int	  nready;
	int64 spent_us;

	running = next_in_turn(&nready);
	if (running == NULL)
		return false;
	turn_began = GetCurrentTimestamp();
	run_message(running);

	/* The clock may have been set back.  A job saves up no time by being idle. */
	spent_us = Max(GetCurrentTimestamp() - turn_began, 0);
	running->served_us = Max(running->served_us, fair_share_us) + spent_us;
	fair_share_us += spent_us / nready + 1;
	return true;
}

static bool
clear_up_one(void)
{
	dlist_iter iter;

	dlist_foreach(iter, &gpucol_served_jobs)
	{
		GpucolServedJob *job = dlist_container(GpucolServedJob, node, iter.cur);
		bool			 has_memory = job->run != NULL || !dlist_is_empty(&job->messages);

		if (job->copies == 0 && (job->closed || (job->failed && has_memory)))
		{
			clear_up(job);
			return true;
		}
	}
	return false;
}

bool
gpucol_jobs_run_next(void)
{
	bool progress = gpucol_deliver_mail();

	if (clear_up_one() || take_turn() || progress)
		return true;
	if (!gpucol_chunk_waits())
		return false;
	gpucol_resolve_shortage();
	return true;
}
