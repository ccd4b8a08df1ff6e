/*
 * helpers.h
 *		Parallel workers that share one step of a scan with the backend.
 *
 * They have the leader's snapshot, locks and serializable transaction.  They
 * finish within one call, during which the leader runs nothing of the user's.
 * So they can be used where a parallel plan cannot: under a cursor, or in a
 * statement that writes.
 */
#ifndef GPUCOL_HELPERS_H
#define GPUCOL_HELPERS_H

#include "access/parallel.h"
#include "storage/block.h"
#include "utils/snapshot.h"

#include "job.h"

/* How many would pay for copying that many blocks, within the settings' limits. */
extern int gpucol_helpers_for(GpucolPlace place, bool temporary, BlockNumber nblocks);

/* Those of them that have a core each.  The planner does not ask, as its rival plans ignore cores. */
extern int gpucol_helpers_to_launch(GpucolPlace place, bool temporary, BlockNumber nblocks);

/* Whether there is shared memory for them, and for so many bytes of the caller's. */
extern bool gpucol_helpers_fit(int helpers, size_t size);

/* What a launch may have in its shared memory. */
typedef enum GpucolHelperKey
{
	GPUCOL_KEY_USAGES,
	GPUCOL_KEY_ROUND,
	GPUCOL_KEY_EXTENTS,
	GPUCOL_KEY_TEAM,
	GPUCOL_KEY_QUEUES,
	GPUCOL_KEY_CHECK
} GpucolHelperKey;

/*
 * The leader's steps.  It estimates its shared memory after the first, and
 * fills that and launches the workers after the second.
 */
extern ParallelContext *gpucol_helpers_plan(const char *function, int helpers);
extern void				gpucol_helpers_share(ParallelContext *context, Snapshot snapshot);
extern void				gpucol_helpers_wait(ParallelContext *context);
extern void				gpucol_helpers_end(ParallelContext *context);

/* A helper's, around its reading, which then counts as the leader's in EXPLAIN. */
extern void gpucol_helper_begin(void);
extern void gpucol_helper_end(shm_toc *toc);

#endif
