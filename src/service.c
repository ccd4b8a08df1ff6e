/*
 * service.c
 *		The life of the GPU service, the background worker that owns the card.
 *
 * The first query that wants it asks for it (service_link.c), and it stays
 * until it is told to stop or the card faults.  Either way it leaves through
 * proc_exit(), which keeps the cluster up, and the next query starts another.
 * It never blocks in CUDA, so it answers signals even while a kernel runs.
 */
#include "postgres.h"

#include <signal.h>
#include <unistd.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "service_cache.h"
#include "service_jobs.h"
#include "service_memory.h"
#include "service_queues.h"
#include "settings.h"

/* Released memory is kept this long for the next query, as mapping it anew is slow. */
#define TRIM_AFTER_MS 60000

#define NAP_US 50

#define UNKNOWN_ERROR_REASON "The GPU service met an error; the server's log says which"

PGDLLEXPORT void gpucol_service_main(Datum arg);

static GpucolCard	  card;
static GpucolStaging *staging = NULL;
static bool			  has_started = false;
static char			  stop_reason[GPUCOL_REASON_SIZE] = UNKNOWN_ERROR_REASON;

/* What the staging memory was made with. */
static int staging_size_setting;
static int chunk_size_setting;

static bool
claim_role(void)
{
	GpucolShared *shared = gpucol_shared();
	bool		  claimed;

	SpinLockAcquire(&shared->mutex);
	claimed = shared->service.pid == 0;
	if (claimed)
	{
		shared->service.pid = MyProcPid;
		shared->service.claimed_at = MyStartTimestamp;
	}
	shared->service.launched_at = 0;
	SpinLockRelease(&shared->mutex);
	return claimed;
}

static void
resign_role(int code, Datum arg)
{
	GpucolShared *shared = gpucol_shared();
	TimestampTz	  now = GetCurrentTimestamp();

	if (code != 0)
	{
		if (!has_started)
			gpucol_refuse_service(false, stop_reason);
		gpucol_record_failure(stop_reason);
	}
	if (staging != NULL)
		gpucol_staging_stop(staging, stop_reason);

	SpinLockAcquire(&shared->mutex);
	shared->service.pid = 0;
	shared->service.staging = DSM_HANDLE_INVALID;
	shared->service.stopped_at = now;
	SpinLockRelease(&shared->mutex);
}

static void
stop(int code, const char *reason)
{
	strlcpy(stop_reason, reason, sizeof(stop_reason));
	ereport(code != 0 ? LOG : DEBUG1,
			(errmsg("gpucol service is stopping"), errdetail("%s.", reason)));
	proc_exit(code);
}

static void
refuse_to_start(bool lasting, const char *reason)
{
	strlcpy(stop_reason, reason, sizeof(stop_reason));
	if (lasting)
		gpucol_refuse_service(true, reason);
	ereport(LOG, (errmsg("gpucol service could not start"), errdetail("%s.", reason)));
	proc_exit(lasting ? 0 : 1);
}

#ifdef GPUCOL_CUDA
/*
 * CUDA's atexit handlers wait for kernels, and may abort after a fault, which
 * would restart the cluster.  By now PostgreSQL has left shared memory, and the
 * operating system frees all that we have on the card.
 */
static void
skip_atexit_handlers(int code, Datum arg)
{
	(void) fflush(NULL);
	_exit(code);
}

static GpucolOpenResult
open_real_card(void)
{
	sigset_t		 all_signals;
	sigset_t		 usual_signals;
	GpucolOpenResult result;

	on_proc_exit(skip_atexit_handlers, 0);

	/* CUDA's threads inherit the mask, and must never run PostgreSQL's signal handlers. */
	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, &usual_signals);
	result = gpucol_cuda_card_open(&card, gpucol_card);
	sigprocmask(SIG_SETMASK, &usual_signals, NULL);
	return result;
}
#else
static GpucolOpenResult
open_real_card(void)
{
	strlcpy(card.device.message, GPUCOL_NO_CUDA_REASON, sizeof(card.device.message));
	return GPUCOL_CARD_ABSENT;
}
#endif

static bool
staging_is_outdated(void)
{
	return staging_size_setting != gpucol_staging_size || chunk_size_setting != gpucol_chunk_size;
}

static void
handle_events(void)
{
	if (card.device.status == GPUCOL_FAULT)
		stop(1, psprintf("The GPU failed: %s", card.device.message));
	if (ShutdownRequestPending)
		stop(0, "It was terminated, or the server is shutting down");
	CHECK_FOR_INTERRUPTS();

	if (!ConfigReloadPending)
		return;
	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	if (gpucol_emulate_gpu != card.facts.emulated)
		stop(0, "\"gpucol.emulate_gpu\" was changed");
	if (gpucol_card != card.facts.number)
		stop(0, "\"gpucol.card\" was changed");
	gpucol_memory_configure();
}

/* Whether to go on polling, given whether there was anything to do just now. */
static bool
keep_polling(bool busy)
{
	static TimestampTz last_busy;
	TimestampTz		   now = GetCurrentTimestamp();

	if (busy)
		last_busy = now;
	return busy || now - last_busy < gpucol_spin_time;
}

/* No latch is set when a kernel ends, so a long wait for one takes short naps. */
static void
while_engine_waits(bool first)
{
	bool busy = gpucol_move_chunks();

	handle_events();
	if (!keep_polling(busy || first))
		pg_usleep(NAP_US);
}

static dsm_segment *
create_staging(void)
{
	dsm_segment *volatile segment = NULL;

	staging_size_setting = gpucol_staging_size;
	chunk_size_setting = gpucol_chunk_size;
	PG_TRY();
	{
		segment = gpucol_staging_create(gpucol_kilobytes(gpucol_staging_size),
										gpucol_kilobytes(gpucol_chunk_size));
	}
	PG_CATCH();
	{
		strlcpy(stop_reason,
				"There is no shared memory for \"gpucol.staging_size\"; the server's log says why",
				sizeof(stop_reason));
		PG_RE_THROW();
	}
	PG_END_TRY();
	return segment;
}

static void
open_for_jobs(dsm_handle handle)
{
	GpucolShared *shared = gpucol_shared();

	has_started = true;
	gpucol_count(GPUCOL_COUNT_SERVICE_STARTS, 1);
	SpinLockAcquire(&shared->mutex);
	shared->service.staging = handle;
	shared->service.card = card.facts;
	shared->service.refusal.at = 0;
	SpinLockRelease(&shared->mutex);

	ereport(LOG,
			(errmsg("gpucol service started on %s", card.facts.name),
			 staging->pinned ?
				 0 :
				 errdetail("Its staging memory could not be pinned, so copies will be slow.")));
}

static void
open_card(void)
{
	GpucolOpenResult opened;

	if (gpucol_inject_start_failure == GPUCOL_START_WITHOUT_DRIVER)
		refuse_to_start(true, GPUCOL_NO_DRIVER_REASON " (injected)");
	if (gpucol_inject_start_failure == GPUCOL_START_ON_FULL_CARD)
		refuse_to_start(false, "CUDA could not start: out of memory (injected)");
	while (gpucol_inject_start_failure == GPUCOL_START_HANGING && !ShutdownRequestPending)
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}

	opened = gpucol_emulate_gpu ? gpucol_emulated_card_open(&card, gpucol_card) : open_real_card();
	if (opened != GPUCOL_CARD_OPEN)
		refuse_to_start(opened == GPUCOL_CARD_ABSENT, card.device.message);
	card.while_waiting = while_engine_waits;
}

static void
pin_staging(void)
{
	/* An injected failure is still the card's own, with whatever that leaves behind. */
	void *chunks =
		gpucol_inject_start_failure == GPUCOL_START_UNPINNED ? NULL : gpucol_chunk_data(staging, 0);

	staging->pinned = card.pin(&card, chunks, staging->nchunks * staging->chunk_size);
}

static void
start(void)
{
	dsm_segment *segment;
	GpucolCache *cache;

	open_card();
	segment = create_staging();
	staging = dsm_segment_address(segment);
	pin_staging();
	cache = gpucol_cache_begin(&card.device);
	gpucol_memory_begin(&card, staging, cache);
	gpucol_queues_begin(&card, staging, cache);
	gpucol_jobs_begin(&card, staging, cache);
	open_for_jobs(dsm_segment_handle(segment));
}

static void
sleep_until_needed(void)
{
	static long slept_ms;
	long patience = gpucol_cache_patience_ms() >= 0 ? gpucol_cache_patience_ms() : TRIM_AFTER_MS;
	int	 events;

	pg_atomic_write_u64(&staging->memory_used, card.device.memory_used);
	if (staging_is_outdated() && pg_atomic_read_u32(&staging->nused_slots) == 0)
		stop(0, "The size of its staging memory was changed");

	events = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, patience,
					   PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	slept_ms = (events & WL_TIMEOUT) != 0 ? slept_ms + patience : 0;
	if (slept_ms >= TRIM_AFTER_MS)
		card.trim(&card);
}

void
gpucol_service_main(Datum arg)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGINT, SIG_IGN);
	BackgroundWorkerUnblockSignals();

	if (!claim_role())
		return;
	before_shmem_exit(resign_role, 0);
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	MemoryContextSwitchTo(TopMemoryContext);
	start();

	for (;;)
	{
		bool busy;

		handle_events();
		gpucol_memory_tend();
		gpucol_cache_tend();
		busy = gpucol_move_chunks();
		busy |= gpucol_jobs_run_next();
		if (!keep_polling(busy || card.device.status == GPUCOL_FAULT))
			sleep_until_needed();
	}
}
