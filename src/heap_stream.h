/*
 * heap_stream.h
 *		Send chosen blocks of a table to a job, with helpers where they pay.
 */
#ifndef GPUCOL_HEAP_STREAM_H
#define GPUCOL_HEAP_STREAM_H

#include "heap_copy.h"
#include "job.h"

/* Start with all zero but the first two fields. */
typedef struct GpucolStream
{
	GpucolHeapSource source;
	GpucolJob		*job;

	GpucolExtents blocks;
	BlockNumber	  nsent; /* of them */
	int			  most_helpers;
} GpucolStream;

extern GpucolHeapSource gpucol_describe_source(Relation relation, Snapshot snapshot, bool use_ring,
											   bool loads, GpucolPlace place);

/* Send the blocks that are left, or the first of them if results pile up. */
extern void gpucol_stream_blocks(GpucolStream *stream);

extern void gpucol_stream_end(GpucolStream *stream);

#endif
