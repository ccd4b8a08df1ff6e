/*
 * residency.h
 *		A backend's side of resident columns, for one scan of one table.
 *
 * resident_protocol.h has the rule.  The blocks that the scan wants stay wanted
 * until the service has covered them or they have been taken to be streamed.
 */
#ifndef GPUCOL_RESIDENCY_H
#define GPUCOL_RESIDENCY_H

#include "executor/tuptable.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "heap_copy.h"
#include "job.h"
#include "resident_protocol.h"

typedef struct GpucolResidency GpucolResidency;

/* NULL if a scan under the snapshot may use resident columns, or else a sentence on why not. */
extern const char *gpucol_residency_obstacle(Relation relation, Snapshot snapshot);

extern GpucolTableKey gpucol_table_key(Relation relation);

/* It lives in the current memory context.  The job is on the GPU. */
extern GpucolResidency *gpucol_residency_begin(Relation relation, BlockNumber nblocks,
											   GpucolJob *job, GpucolPurpose purpose);

extern void gpucol_residency_want(GpucolResidency *residency, BlockNumber first, BlockNumber end);

/* Read the visibility map, and have the service scan what it can of the wanted blocks. */
extern void gpucol_residency_ask(GpucolResidency *residency);

/* False if the result is not an answer to that. */
extern bool gpucol_residency_take_answer(GpucolResidency *residency, const GpucolBatch *result);

typedef enum GpucolAnswer
{
	GPUCOL_ASK,			 /* there is none, or pages had to be checked first */
	GPUCOL_ASK_FOR_MORE, /* once the results so far have been used */
	GPUCOL_SETTLED		 /* what is still wanted must be streamed */
} GpucolAnswer;

extern GpucolAnswer gpucol_residency_answer(const GpucolResidency *residency);

/* Take the wanted blocks that the map shows cannot be resident, if they are no more than most. */
extern GpucolExtents gpucol_residency_take_changed(GpucolResidency *residency, BlockNumber most);
extern GpucolExtents gpucol_residency_take_rest(GpucolResidency *residency);

/* Give the service the toasted values among a row's listed attributes, and leave them detoasted in the slot. */
extern void gpucol_residency_patch(GpucolResidency *residency, const List *attributes,
								   TupleTableSlot *row);
extern void gpucol_residency_send_patches(GpucolResidency *residency);

typedef struct GpucolResidencyCounts
{
	uint64		rows;
	BlockNumber covered_blocks; /* not counted for a query */
	BlockNumber visible_blocks; /* by the last reading of the map */
} GpucolResidencyCounts;

extern GpucolResidencyCounts gpucol_residency_counts(const GpucolResidency *residency);

/* Find out which resident pages of a table are valid now, scanning nothing. */
extern GpucolResidencyCounts gpucol_residency_inspect(Relation relation, GpucolJob *job);

#endif
