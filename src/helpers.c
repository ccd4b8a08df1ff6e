/*
 * helpers.c
 *		Parallel workers that share one step of a scan with the backend.
 */
#include "postgres.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "access/xact.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "helpers.h"
#include "settings.h"
#include "staging.h"

/* The leader copies that many blocks in the few milliseconds that a helper takes to start. */
#define BLOCKS_BEFORE_HELPERS 2048
#define BLOCKS_PER_HELPER 1024

/* The leader's and the service's.  If the service has to share its core, the link idles. */
#define RESERVED_CORES 2

/* After this long a process ID may be another process's. */
#define EXIT_PATIENCE_MS 200
#define EXIT_POLL_US 500

/* Dynamic shared memory for a launch, with some to spare.  The first also makes the session's own. */
#define LAUNCH_BYTES ((size_t) 4 * 1024 * 1024)
#define HELPER_BYTES ((size_t) 512 * 1024)

typedef struct Usage
{
	BufferUsage buffers;
	WalUsage	wal;
} Usage;

/* The process IDs of the last helpers, in TopMemoryContext, and when they finished. */
static List		  *exiting = NIL;
static TimestampTz finished_at;

static int
usable_cores(void)
{
#ifdef CPU_COUNT
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
		return CPU_COUNT(&cores);
#endif
	return (int) sysconf(_SC_NPROCESSORS_ONLN);
}

int
gpucol_helpers_for(GpucolPlace place, bool temporary, BlockNumber nblocks)
{
	int helpers;

	if (temporary || !IsUnderPostmaster || IsParallelWorker())
		return 0;

	if (gpucol_force_readers >= 0)
		helpers = gpucol_force_readers;
	else if (nblocks < BLOCKS_BEFORE_HELPERS)
		helpers = 0;
	else
		helpers = Min((int) ((nblocks - BLOCKS_BEFORE_HELPERS) / BLOCKS_PER_HELPER),
					  place == GPUCOL_ON_GPU ? usable_cores() - RESERVED_CORES :
											   max_parallel_workers_per_gather);

	/* The service takes a worker slot too. */
	helpers =
		Min(helpers, Min(max_parallel_workers, max_worker_processes - (place == GPUCOL_ON_GPU)));
	return Max(Min(helpers, gpucol_max_readers), 0);
}

int
gpucol_helpers_to_launch(GpucolPlace place, bool temporary, BlockNumber nblocks)
{
	int helpers = gpucol_helpers_for(place, temporary, nblocks);

	if (helpers == 0 || gpucol_force_readers >= 0)
		return helpers;
	return Min(helpers, usable_cores() - 1);
}

bool
gpucol_helpers_fit(int helpers, size_t size)
{
	return gpucol_free_shared_memory() >= LAUNCH_BYTES + helpers * HELPER_BYTES + size;
}

/* Until they are gone they take up worker slots, which the next launch may want. */
static void
await_exits(void)
{
	ListCell *cell;

	foreach(cell, exiting)
	{
		while (!TimestampDifferenceExceeds(finished_at, GetCurrentTimestamp(), EXIT_PATIENCE_MS) &&
			   kill(lfirst_int(cell), 0) == 0)
		{
			CHECK_FOR_INTERRUPTS();
			pg_usleep(EXIT_POLL_US);
		}
	}

	/* The postmaster frees a worker's slot just after it has seen the exit. */
	if (exiting != NIL &&
		!TimestampDifferenceExceeds(finished_at, GetCurrentTimestamp(), EXIT_PATIENCE_MS))
		pg_usleep(EXIT_POLL_US);
	list_free(exiting);
	exiting = NIL;
}

/*
 * A helper that has finished has ended its transaction, but takes a while yet
 * to unmap shared memory.  Keep the context from waiting for that, so that the
 * query goes on, and may end, meanwhile.
 */
static void
defer_exits(ParallelContext *context)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	for (int i = 0; i < context->nworkers_launched; i++)
	{
		pid_t pid;

		if (GetBackgroundWorkerPid(context->worker[i].bgwhandle, &pid) == BGWH_STARTED)
			exiting = lappend_int(exiting, pid);
		pfree(context->worker[i].bgwhandle);
		context->worker[i].bgwhandle = NULL;
	}
	finished_at = GetCurrentTimestamp();
	MemoryContextSwitchTo(caller);
}

ParallelContext *
gpucol_helpers_plan(const char *function, int helpers)
{
	ParallelContext *context;

	await_exits();
	EnterParallelMode();
	context = CreateParallelContext(GPUCOL_LIBRARY, function, helpers);
	shm_toc_estimate_chunk(&context->estimator, helpers * sizeof(Usage));
	shm_toc_estimate_keys(&context->estimator, 1);
	return context;
}

void
gpucol_helpers_share(ParallelContext *context, Snapshot snapshot)
{
	size_t size = context->nworkers * sizeof(Usage);

	/* The helpers start with the snapshot that is active here. */
	PushActiveSnapshot(snapshot);
	InitializeParallelDSM(context);
	PopActiveSnapshot();
	shm_toc_insert(context->toc, GPUCOL_KEY_USAGES,
				   memset(shm_toc_allocate(context->toc, size), 0, size));
}

void
gpucol_helpers_wait(ParallelContext *context)
{
	Usage *usages = shm_toc_lookup(context->toc, GPUCOL_KEY_USAGES, false);

	WaitForParallelWorkersToFinish(context);
	for (int i = 0; i < context->nworkers_launched; i++)
		InstrAccumParallelQuery(&usages[i].buffers, &usages[i].wal);
	gpucol_count(GPUCOL_COUNT_READERS_LAUNCHED, context->nworkers_launched);
}

void
gpucol_helpers_end(ParallelContext *context)
{
	defer_exits(context);
	DestroyParallelContext(context);
	ExitParallelMode();
}

void
gpucol_helper_begin(void)
{
	InstrStartParallelQuery();
}

void
gpucol_helper_end(shm_toc *toc)
{
	Usage *usage = (Usage *) shm_toc_lookup(toc, GPUCOL_KEY_USAGES, false) + ParallelWorkerNumber;

	InstrEndParallelQuery(&usage->buffers, &usage->wal);
}
