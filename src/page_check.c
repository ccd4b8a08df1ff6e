/*
 * page_check.c
 *		Tell the service which of its suspect pages still have their LSN.
 *
 * A vacuum of scattered changes makes every page suspect.  One process would
 * take longer to look at them than a scan with helpers takes to stream them.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "buffer.h"
#include "helpers.h"
#include "page_check.h"
#include "resident_protocol.h"

/* Copying a cached page takes about as long as checking this many. */
#define CHECKS_PER_COPY 4

#define RUNS_PER_RANGE 32
#define RUN_BLOCKS (GPUCOL_RANGE_BLOCKS / RUNS_PER_RANGE)

static_assert(GPUCOL_RANGE_BLOCKS % RUNS_PER_RANGE == 0, "runs must cover a range");

typedef struct Check
{
	pg_atomic_uint32 runs_claimed;
	Oid				 relation;
	BlockNumber		 nblocks;
	uint32			 nranges;
	GpucolSuspects	 ranges[FLEXIBLE_ARRAY_MEMBER];
} Check;

PGDLLEXPORT void gpucol_checker_main(dsm_segment *segment, shm_toc *toc);

static XLogRecPtr
page_lsn(Relation relation, BlockNumber block, BufferAccessStrategy strategy)
{
	Buffer	   buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
	XLogRecPtr lsn;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	lsn = BufferGetLSNAtomic(buffer);
	UnlockReleaseBuffer(buffer);
	return lsn;
}

/* Zero the LSNs that have changed. */
static void
check_runs(Check *check, Relation relation)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	uint32				 run;

	while ((run = pg_atomic_fetch_add_u32(&check->runs_claimed, 1)) <
		   check->nranges * RUNS_PER_RANGE)
	{
		GpucolSuspects *suspects = &check->ranges[run / RUNS_PER_RANGE];
		uint32			first = run % RUNS_PER_RANGE * RUN_BLOCKS;

		for (uint32 i = first; i < first + RUN_BLOCKS; i++)
		{
			BlockNumber block = suspects->range * GPUCOL_RANGE_BLOCKS + i;

			CHECK_FOR_INTERRUPTS();
			if (suspects->lsns[i] != InvalidXLogRecPtr &&
				(block >= check->nblocks ||
				 page_lsn(relation, block, strategy) != suspects->lsns[i]))
				suspects->lsns[i] = InvalidXLogRecPtr;
		}
	}
	FreeAccessStrategy(strategy);
}

void
gpucol_checker_main(dsm_segment *segment, shm_toc *toc)
{
	Check	*check = shm_toc_lookup(toc, GPUCOL_KEY_CHECK, false);
	Relation relation = table_open(check->relation, AccessShareLock);

	gpucol_helper_begin();
	check_runs(check, relation);
	gpucol_helper_end(toc);
	table_close(relation, AccessShareLock);
}

static BlockNumber
count_pages(const List *suspects)
{
	BlockNumber count = 0;
	ListCell   *cell;

	foreach(cell, suspects)
	{
		for (uint32 i = 0; i < GPUCOL_RANGE_BLOCKS; i++)
			count += ((const GpucolSuspects *) lfirst(cell))->lsns[i] != InvalidXLogRecPtr;
	}
	return count;
}

static void
prepare(Check *check, Relation relation, BlockNumber nblocks, const List *suspects)
{
	pg_atomic_init_u32(&check->runs_claimed, 0);
	check->relation = RelationGetRelid(relation);
	check->nblocks = nblocks;
	check->nranges = list_length(suspects);
	for (uint32 i = 0; i < check->nranges; i++)
		check->ranges[i] = *(const GpucolSuspects *) list_nth(suspects, (int) i);
}

static void
send_verdicts(const Check *check, GpucolJob *job)
{
	GpucolBuffer	buffer = {CurrentMemoryContext};
	GpucolSuspects *verdict = gpucol_buffer_reserve(&buffer, sizeof(GpucolSuspects));

	for (uint32 i = 0; i < check->nranges; i++)
	{
		*verdict = check->ranges[i];
		gpucol_job_send(job, GPUCOL_MESSAGE_VERDICT, verdict, sizeof(GpucolSuspects));
	}
	gpucol_buffer_free(&buffer);
}

static Check *
share_check(ParallelContext *context, size_t size)
{
	Check *check;

	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_keys(&context->estimator, 1);
	gpucol_helpers_share(context, GetActiveSnapshot());
	check = shm_toc_allocate(context->toc, size);
	shm_toc_insert(context->toc, GPUCOL_KEY_CHECK, check);
	return check;
}

void
gpucol_check_pages(Relation relation, BlockNumber nblocks, const List *suspects, GpucolJob *job)
{
	size_t size = offsetof(Check, ranges) + list_length(suspects) * sizeof(GpucolSuspects);
	int helpers = gpucol_helpers_for(GPUCOL_ON_GPU, false, count_pages(suspects) / CHECKS_PER_COPY);
	bool			 alone = helpers == 0 || !gpucol_helpers_fit(helpers, size);
	ParallelContext *context = alone ? NULL : gpucol_helpers_plan("gpucol_checker_main", helpers);
	Check			*check = alone ? palloc(size) : share_check(context, size);

	prepare(check, relation, nblocks, suspects);
	if (!alone)
		LaunchParallelWorkers(context);
	check_runs(check, relation);
	if (!alone)
		gpucol_helpers_wait(context);
	send_verdicts(check, job);
	if (alone)
		pfree(check);
	else
		gpucol_helpers_end(context);
}
