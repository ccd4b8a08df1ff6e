/*
 * results.h
 *		Compact chosen rows of columns into batches, and queue them.
 */
#ifndef GPUCOL_RESULTS_H
#define GPUCOL_RESULTS_H

#include "batch.h"
#include "engine.h"
#include "pass_rows.h"
#include "workspace.h"

typedef struct GpucolResults
{
	struct GpucolQueued *first;
	struct GpucolQueued *last;
	size_t				 size;
} GpucolResults;

typedef struct GpucolSelection
{
	GpucolBatchKind		kind;
	uint32_t			set;
	uint32_t			part;
	uint32_t			nrows;
	uint32_t			ncolumns;
	const GpucolColumn *columns;
	const int64_t	   *positions;		/* of the rows, from 1 */
	const int64_t	   *last_positions; /* if not NULL, those in the last column */
	const uint8_t	   *input_bytes;	/* strings that lie here stay spans */
	bool				whole; /* exactly one batch; else as many as it takes, perhaps none */
} GpucolSelection;

extern void gpucol_emit(GpucolResults *results, GpucolWorkspace *space,
						const GpucolSelection *selection);
/* A batch of only these bytes, which stays on the host. */
extern void gpucol_emit_bytes(GpucolResults *results, GpucolWorkspace *space, GpucolBatchKind kind,
							  const void *bytes, size_t size);

/* A copy of a batch on the device. */
extern void gpucol_emit_copy(GpucolResults *results, GpucolWorkspace *space, const void *batch,
							 size_t size);

/* Start to pack a column's strings: sets nitems, from and offsets, of which the last is their total. */
extern GpucolPackStrings gpucol_measure_strings(GpucolWorkspace *space, GpucolColumn column,
												uint32_t nrows);

/* That total, or 0 on failure. */
extern uint64_t gpucol_measured_bytes(GpucolWorkspace *space, const GpucolPackStrings *strings);

extern bool gpucol_dequeue(GpucolResults *results, GpucolResult *result);

#endif
