/*
 * reorder.h
 *		Number, sort and gather rows, on any device.
 */
#ifndef GPUCOL_REORDER_H
#define GPUCOL_REORDER_H

#include "workspace.h"

/* first, first + 1 and so on. */
extern int64_t *gpucol_number_rows(GpucolWorkspace *space, int64_t first, uint32_t count);

extern void gpucol_sort_pairs(GpucolWorkspace *space, uint64_t *keys, uint64_t *values,
							  uint32_t count, int key_bits);

/* Fill a column with the rows at these positions, from 1.  Strings stay spans of from.bytes. */
extern void gpucol_gather_column(GpucolWorkspace *space, GpucolColumn from,
								 const int64_t *positions, GpucolColumn to);

#endif
