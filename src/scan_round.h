/*
 * scan_round.h
 *		The rows that one round of a scan brought back, in the table's order.
 *
 * Readers send pages in any order, but a result always has the rows of one page
 * together and in order, so only those runs need sorting.
 */
#ifndef GPUCOL_SCAN_ROUND_H
#define GPUCOL_SCAN_ROUND_H

#include "batch.h"

typedef struct GpucolRound GpucolRound;

/* It lives in the current memory context. */
extern GpucolRound *gpucol_round_create(void);

/* Forget the rows, but keep their memory for the next round. */
extern void gpucol_round_clear(GpucolRound *round);

/* A GpucolResultRoom, whose arg is the round: where it would put its next result. */
extern void *gpucol_round_room(void *arg, size_t size);

/* Copies a result whose first column is the rows' ids, unless it lies in that room. */
extern void gpucol_round_add(GpucolRound *round, const GpucolBatch *result);

/* The bytes of its results. */
extern size_t gpucol_round_size(const GpucolRound *round);

/* After the last result.  Returns the number of rows. */
extern uint64 gpucol_round_sort(GpucolRound *round);

/* The batch that has the next row, or NULL. */
extern const GpucolBatch *gpucol_round_next(GpucolRound *round, uint32 *row);

#endif
