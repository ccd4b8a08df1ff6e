/*
 * key_table.h
 *		A growing table of distinct keys, numbered from 0 as they are first seen.
 */
#ifndef GPUCOL_KEY_TABLE_H
#define GPUCOL_KEY_TABLE_H

#include "passes.h"
#include "workspace.h"

/* References have 31 bits, so a table is emptied well before they run out. */
#define GPUCOL_FULL_TABLE_ENTRIES ((uint32_t) 1 << 29)

/* Spans have 32 bits.  A large table is emptied before a batch that might not fit in it. */
#define GPUCOL_LARGE_TABLE_BYTES ((uint64_t) 1 << 30)
#define GPUCOL_MAX_TABLE_BYTES ((uint64_t) 4000 << 20)

/* Start with all zero but the first five fields and the keys' types. */
typedef struct GpucolKeyTable
{
	GpucolWorkspace *space;
	uint64_t		 seed;
	uint32_t		 nkeys;
	uint32_t		 identical_keys;
	bool			 nullable;

	uint32_t	 nentries;
	uint32_t	 capacity;
	uint32_t	 nslots;
	uint64_t	*slots;
	uint64_t	 nbytes;
	uint64_t	 bytes_capacity;
	GpucolColumn keys[GPUCOL_MAX_KEYS];
} GpucolKeyTable;

/* Add the keys of those rows that count.  entries, unless NULL, gets each row's number. */
extern void gpucol_insert_keys(GpucolKeyTable *table, GpucolWorkspace *scratch,
							   const GpucolColumn *keys, GpucolGroupedRows rows, uint32_t nrows,
							   uint32_t *entries);

#endif
