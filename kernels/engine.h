/*
 * engine.h
 *		Run programs over batches and pages, on any device.
 *
 * A run takes messages, which are blocks of bytes, and queues results, which are
 * GpucolBatch blocks.  Both lie in the device's memory, but for those that no
 * kernel touches.  Failures are reported in the device.
 */
#ifndef GPUCOL_ENGINE_H
#define GPUCOL_ENGINE_H

#include "device.h"
#include "grouping.h"
#include "program.h"

#define GPUCOL_PAGE_SIZE 8192
#define GPUCOL_PARTS 128

typedef enum GpucolMessage
{
	/* A GpucolProgram, for the messages after it. */
	GPUCOL_MESSAGE_PROGRAM,
	/* A GpucolBatch.  With GPUCOL_SINK_ALL_ROWS it has exactly one result, even if empty. */
	GPUCOL_MESSAGE_BATCH,

	/*
	 * Copies of heap pages, in any order and cut into messages anywhere.  Each
	 * has its block number in its first four bytes, and the line pointers of
	 * tuples that are not to be seen marked unused.  resident_protocol.h has
	 * two more marks.
	 */
	GPUCOL_MESSAGE_PAGES,
	/* A GpucolGrouping: what GPUCOL_SINK_GROUPS computes. */
	GPUCOL_MESSAGE_GROUPING,
	/* A GpucolBatch that goes into the groups as it is. */
	GPUCOL_MESSAGE_GROUP_INPUT,
	/* The same for rows that were left to PostgreSQL, and so have been counted. */
	GPUCOL_MESSAGE_REGROUP,
	/* A GpucolProgram that picks which groups come back; one with no outputs asks for partial groups. */
	GPUCOL_MESSAGE_FINISH,

	/*
	 * A result of another run of the same program and grouping.  Partial groups
	 * are merged with this run's if they can be; anything else joins its results.
	 */
	GPUCOL_MESSAGE_ABSORB,
	/* Groups or their members, which come back in GPUCOL_PARTS parts by hash.  Only for the host. */
	GPUCOL_MESSAGE_SPLIT,

	/* The rest need a cache; see resident_protocol.h.  A GpucolResidentScan: */
	GPUCOL_MESSAGE_RESIDENT_SCAN,
	/* GpucolSuspects that have been checked. */
	GPUCOL_MESSAGE_VERDICT,
	/* A GpucolBatch of GpucolPatchColumn, for the table of the last scan. */
	GPUCOL_MESSAGE_PATCHES,
	/* A GpucolTableKey. */
	GPUCOL_MESSAGE_EVICT,
	/* A GpucolTableKey, for the summaries of its database's tables. */
	GPUCOL_MESSAGE_SUMMARIZE
} GpucolMessage;

/* A program's constants may hold a key, so whoever has a copy of such a message wipes it. */
static inline bool
gpucol_message_is_secret(GpucolMessage message)
{
	return message == GPUCOL_MESSAGE_PROGRAM || message == GPUCOL_MESSAGE_FINISH;
}

/* Programs are not among these: uploading one would leave it in buffers of CUDA's, which cannot be wiped. */
static inline bool
gpucol_message_is_on_host(GpucolMessage message)
{
	return message == GPUCOL_MESSAGE_GROUPING || message == GPUCOL_MESSAGE_RESIDENT_SCAN ||
		   message == GPUCOL_MESSAGE_VERDICT || message == GPUCOL_MESSAGE_EVICT ||
		   message == GPUCOL_MESSAGE_SUMMARIZE;
}

typedef struct GpucolRun   GpucolRun;
typedef struct GpucolCache GpucolCache;

typedef struct GpucolResult
{
	void  *data;
	size_t size;
	bool   on_host;
} GpucolResult;

/* NULL on failure.  Many runs may share a device and its cache, if any, one call at a time. */
GPUCOL_EXTERN GpucolRun *gpucol_run_create(GpucolDevice *device, GpucolCache *cache);
GPUCOL_EXTERN void		 gpucol_run_destroy(GpucolRun *run);

/*
 * On return the device has done with data, and any results are complete.
 * After a failure the run can only be destroyed.
 */
GPUCOL_EXTERN bool gpucol_run_accept(GpucolRun *run, GpucolMessage message, const void *data,
									 size_t size) __attribute__((warn_unused_result));

/* Take the oldest result, if there is one.  The taker releases it. */
GPUCOL_EXTERN bool gpucol_run_take_result(GpucolRun *run, GpucolResult *result);
GPUCOL_EXTERN void gpucol_release_result(GpucolDevice *device, GpucolResult result);

/* The bytes of the results not yet taken. */
GPUCOL_EXTERN size_t gpucol_run_backlog(const GpucolRun *run);

/* Host copies of the last that were sent, or NULL. */
GPUCOL_EXTERN const GpucolProgram  *gpucol_run_program(const GpucolRun *run);
GPUCOL_EXTERN const GpucolGrouping *gpucol_run_grouping(const GpucolRun *run);

/* The rows of all batches and pages so far, but not of GPUCOL_MESSAGE_REGROUP. */
GPUCOL_EXTERN uint64_t gpucol_run_rows(const GpucolRun *run);

#endif
