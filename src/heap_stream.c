/*
 * heap_stream.c
 *		Send chosen blocks of a table to a job, with helpers where they pay.
 *
 * One core copies several times slower than the link to a GPU carries, so the
 * leader gets help.  Each process claims a run of blocks that fills a staging
 * chunk, and submits it to the leader's job.  On the CPU each runs the program
 * over its blocks too (cpu_team.h).
 *
 * The link and the cores are the same for all scans on the GPU, and more
 * processes only take the service's core from it.  So those that run at once
 * share what one would have alone.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "cpu_team.h"
#include "heap_stream.h"
#include "helpers.h"
#include "settings.h"

/* The leader compares its helpers with its share after so many runs of its own, some 20 ms. */
#define RUNS_BETWEEN_REVIEWS 64

typedef struct Claims
{
	pg_atomic_uint64 nblocks;
	pg_atomic_uint32 closed; /* the leader is about to launch another number of helpers */
} Claims;

/* The helpers that a scan would have alone, and those that it has asked for. */
typedef struct Share
{
	int wanted;
	int helpers;
} Share;

typedef struct HelperReport
{
	TimestampTz	   began;
	GpucolJobUsage usage;
} HelperReport;

/* The blocks of one launch of helpers, and all that a helper needs to know. */
typedef struct Round
{
	Claims				claims;
	GpucolExtents		blocks; /* its pointer is the leader's */
	Oid					relation;
	bool				use_ring;
	bool				loads;
	GpucolPlace			place;
	GpucolJobInvitation invitation; /* to the GPU */
	HelperReport		reports[FLEXIBLE_ARRAY_MEMBER];
} Round;

PGDLLEXPORT void gpucol_reader_main(dsm_segment *segment, shm_toc *toc);

GpucolHeapSource
gpucol_describe_source(Relation relation, Snapshot snapshot, bool use_ring, bool loads,
					   GpucolPlace place)
{
	return (GpucolHeapSource){.relation = relation,
							  .snapshot = snapshot,
							  .loads = loads,
							  .strategy = use_ring ? GetAccessStrategy(BAS_BULKREAD) : NULL,
							  .bypass_cache = place == GPUCOL_ON_GPU && gpucol_streaming_copy};
}

static int
due_helpers(const GpucolJob *job, int wanted)
{
	return wanted / Max(gpucol_job_long_streams(job), 1);
}

/* A launch takes milliseconds, so the processes have to change by a half. */
static bool
is_outdated(const Share *share, const GpucolJob *job)
{
	int due = due_helpers(job, share->wanted);

	return 2 * (Max(due, share->helpers) + 1) > 3 * (Min(due, share->helpers) + 1);
}

/*
 * A run that has been claimed is always sent, which is why a round leaves no
 * gaps.  A helper has no share.
 */
static void
send_runs(Claims *claims, const GpucolExtents *blocks, const GpucolHeapSource *source,
		  GpucolJob *job, const Share *share)
{
	uint32 room = gpucol_job_page_room(job);
	uint32 nruns = 0;

	do
	{
		uint64 first = pg_atomic_fetch_add_u64(&claims->nblocks, room);
		char  *pages;

		if (first >= blocks->nblocks)
			return;
		pages = gpucol_job_begin_pages(job);
		if (pages == NULL)
			return;
		gpucol_job_end_pages(job,
							 gpucol_copy_heap_blocks(source, blocks, first,
													 Min(room, blocks->nblocks - first), pages));

		if (share != NULL && ++nruns % RUNS_BETWEEN_REVIEWS == 0 && is_outdated(share, job))
			pg_atomic_write_u32(&claims->closed, true);
	} while (!pg_atomic_read_u32(&claims->closed) &&
			 !gpucol_job_is_backed_up(job, share == NULL || share->helpers > 0));
}

void
gpucol_reader_main(dsm_segment *segment, shm_toc *toc)
{
	Round			*round = shm_toc_lookup(toc, GPUCOL_KEY_ROUND, false);
	HelperReport	*report = &round->reports[ParallelWorkerNumber];
	Relation		 relation = table_open(round->relation, AccessShareLock);
	GpucolHeapSource source = gpucol_describe_source(relation, GetActiveSnapshot(), round->use_ring,
													 round->loads, round->place);
	GpucolExtents	 blocks = round->blocks;
	GpucolJob		*job =
		round->place == GPUCOL_ON_GPU ? gpucol_job_join(&round->invitation) : gpucol_team_join(toc);

	report->began = GetCurrentTimestamp();
	blocks.extents = shm_toc_lookup(toc, GPUCOL_KEY_EXTENTS, false);
	if (job != NULL)
	{
		gpucol_helper_begin();
		send_runs(&round->claims, &blocks, &source, job, NULL);
		gpucol_helper_end(toc);
		report->usage = gpucol_job_usage(job);
		if (round->place == GPUCOL_ON_CPU)
			gpucol_team_hand_over(segment, toc, job);
		gpucol_job_close(job);
	}
	table_close(relation, AccessShareLock);
}

static void
open_claims(Claims *claims, const GpucolStream *stream)
{
	pg_atomic_init_u64(&claims->nblocks, stream->nsent);
	pg_atomic_init_u32(&claims->closed, false);
}

/* Returns whether the rest is to be sent at once, with another share. */
static bool
settle_claims(Claims *claims, GpucolStream *stream)
{
	stream->nsent = Min(pg_atomic_read_u64(&claims->nblocks), stream->blocks.nblocks);
	return pg_atomic_read_u32(&claims->closed) && stream->nsent < stream->blocks.nblocks;
}

static Round *
share_round(GpucolStream *stream, ParallelContext *context)
{
	size_t		size = offsetof(Round, reports) + context->nworkers * sizeof(HelperReport);
	size_t		extents_size = stream->blocks.nextents * sizeof(GpucolExtent);
	GpucolPlace place = gpucol_job_place(stream->job);
	Round	   *round;

	if (place == GPUCOL_ON_CPU)
		gpucol_team_estimate(context, stream->job);
	shm_toc_estimate_chunk(&context->estimator, size);
	shm_toc_estimate_chunk(&context->estimator, extents_size);
	shm_toc_estimate_keys(&context->estimator, 2);
	gpucol_helpers_share(context, stream->source.snapshot);

	round = shm_toc_allocate(context->toc, size);
	memset(round, 0, size);
	open_claims(&round->claims, stream);
	round->blocks = stream->blocks;
	round->loads = stream->source.loads;
	round->relation = RelationGetRelid(stream->source.relation);
	round->use_ring = stream->source.strategy != NULL;
	round->place = place;
	if (place == GPUCOL_ON_GPU)
		round->invitation = gpucol_job_invite(stream->job);
	else
		gpucol_team_share(context, stream->job);
	shm_toc_insert(context->toc, GPUCOL_KEY_ROUND, round);
	shm_toc_insert(
		context->toc, GPUCOL_KEY_EXTENTS,
		memcpy(shm_toc_allocate(context->toc, extents_size), stream->blocks.extents, extents_size));
	return round;
}

static void
collect_reports(GpucolStream *stream, Round *round, int helpers, TimestampTz began)
{
	TimestampTz all_running = began;
	double		wait_ms = 0;

	for (int i = 0; i < helpers; i++)
	{
		HelperReport *report = &round->reports[i];

		all_running = Max(all_running, report->began);
		wait_ms += report->usage.wait_ms / helpers;
		if (round->place == GPUCOL_ON_CPU)
			gpucol_job_count_helper(stream->job, &report->usage);
	}
	stream->most_helpers = Max(stream->most_helpers, helpers);

	elog(
		DEBUG1,
		"gpucol has read %u blocks in %ld ms; its %d helpers were running after %ld ms, and each waited %.0f ms for the service",
		stream->nsent, TimestampDifferenceMilliseconds(began, GetCurrentTimestamp()), helpers,
		TimestampDifferenceMilliseconds(began, all_running), wait_ms);
}

static bool
read_with_helpers(GpucolStream *stream, const Share *share)
{
	TimestampTz		 began = GetCurrentTimestamp();
	ParallelContext *context = gpucol_helpers_plan("gpucol_reader_main", share->helpers);
	Round			*round = share_round(stream, context);
	bool			 again;

	LaunchParallelWorkers(context);
	send_runs(&round->claims, &stream->blocks, &stream->source, stream->job, share);
	if (round->place == GPUCOL_ON_CPU)
		gpucol_team_collect(context, stream->job);
	gpucol_helpers_wait(context);

	again = settle_claims(&round->claims, stream);
	collect_reports(stream, round, context->nworkers_launched, began);
	gpucol_helpers_end(context);
	return again;
}

static bool
read_alone(GpucolStream *stream, const Share *share)
{
	Claims claims;

	open_claims(&claims, stream);
	send_runs(&claims, &stream->blocks, &stream->source, stream->job, share);
	return settle_claims(&claims, stream);
}

static int
wanted_helpers(const GpucolStream *stream)
{
	int helpers = gpucol_helpers_to_launch(gpucol_job_place(stream->job),
										   RelationUsesLocalBuffers(stream->source.relation),
										   stream->blocks.nblocks - stream->nsent);

	if (helpers == 0 || gpucol_job_is_backed_up(stream->job, true) ||
		gpucol_job_is_lost(stream->job))
		return 0;
	return gpucol_helpers_fit(helpers, 0) ? helpers : 0;
}

void
gpucol_stream_blocks(GpucolStream *stream)
{
	Share share;

	do
	{
		share.wanted = wanted_helpers(stream);
		gpucol_job_mark_long_stream(stream->job, share.wanted > 0);
		share.helpers = due_helpers(stream->job, share.wanted);
	} while (share.helpers > 0 ? read_with_helpers(stream, &share) : read_alone(stream, &share));
	gpucol_job_mark_long_stream(stream->job, false);
}

void
gpucol_stream_end(GpucolStream *stream)
{
	if (stream->source.strategy != NULL)
		FreeAccessStrategy(stream->source.strategy);
}
