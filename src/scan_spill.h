/*
 * scan_spill.h
 *		Finish groups that outgrew their memory, a part at a time.
 *
 * The kernels' equality of keys must be the query's.  A spill takes either
 * partial groups, or the members of count(DISTINCT).  Members give groups that
 * count one part of them, which are then partial groups for another spill.
 */
#ifndef GPUCOL_SCAN_SPILL_H
#define GPUCOL_SCAN_SPILL_H

#include "job.h"
#include "scan_aggregates.h"

typedef struct GpucolSpill GpucolSpill;

/* A percentile needs all of its members at once, and the rest needs PostgreSQL to merge. */
static inline bool
gpucol_can_spill(const GpucolGroupSpec *spec, bool finer_keys)
{
	for (uint32 i = 0; i < spec->grouping.nsets; i++)
	{
		if (spec->grouping.sets[i].kind == GPUCOL_SET_PERCENTILE)
			return false;
	}
	return !finer_keys && !spec->needs_merge;
}

/* Start a job's groups afresh, with the memory that its place allows. */
extern void gpucol_send_grouping(GpucolJob *job, const GpucolGrouping *grouping);

/* It lives in the current memory context. */
extern GpucolSpill *gpucol_spill_begin(const GpucolGrouping *grouping);
extern void			gpucol_spill_end(GpucolSpill *spill);

extern void gpucol_spill_add(GpucolSpill *spill, const GpucolBatch *batch);

/*
 * After the last add, use one of these until it gives NULL: finished groups
 * that the program picks from their part, or the partial groups as they were.
 * A batch is valid until the next call.
 */
extern const GpucolBatch *gpucol_spill_next(GpucolSpill *spill, const GpucolProgram *finish);
extern const GpucolBatch *gpucol_spill_take_back(GpucolSpill *spill);

#endif
