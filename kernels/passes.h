/*
 * passes.h
 *		The table of the engine's own kernels.
 *
 * An entry is PASS(NAME, arguments' type, function, team size).  The function
 * runs once for each of the arguments' nitems, on a GPU by that many threads.
 */
#ifndef GPUCOL_PASSES_H
#define GPUCOL_PASSES_H

#include "pass_accumulate.h"
#include "pass_keys.h"
#include "pass_page.h"
#include "pass_resident.h"
#include "pass_rows.h"
#include "pass_top.h"

#define GPUCOL_PASSES(PASS) \
	PASS(COUNT_LINES, GpucolCountLines, gpucol_pass_count_lines, 1) \
	PASS(DEFORM, GpucolDeform, gpucol_pass_deform, GPUCOL_WARP_SIZE) \
	PASS(NUMBER_ROWS, GpucolNumberRows, gpucol_pass_number_rows, 1) \
	PASS(TEST_ROWS, GpucolTestRows, gpucol_pass_test_rows, 1) \
	PASS(RUN_HEATS, GpucolTopRows, gpucol_pass_run_heats, 1) \
	PASS(RANK_WINNERS, GpucolTopRows, gpucol_pass_rank_winners, 1) \
	PASS(DROP_OUTRANKED, GpucolTopRows, gpucol_pass_drop_outranked, 1) \
	PASS(MEASURE_STRINGS, GpucolPackStrings, gpucol_pass_measure_strings, 1) \
	PASS(PACK_STRINGS, GpucolPackStrings, gpucol_pass_pack_strings, 8) \
	PASS(PROBE, GpucolKeyLookup, gpucol_pass_probe, 1) \
	PASS(STORE_KEYS, GpucolKeyLookup, gpucol_pass_store_keys, 1) \
	PASS(STORE_LONG_KEYS, GpucolKeyLookup, gpucol_pass_store_keys, 8) \
	PASS(RESOLVE_ENTRIES, GpucolKeyLookup, gpucol_pass_resolve_entries, 1) \
	PASS(REHASH, GpucolRehash, gpucol_pass_rehash, 1) \
	PASS(MERGE_WORDS, GpucolMergeWords, gpucol_pass_merge_words, 1) \
	PASS(COLLECT, GpucolCollect, gpucol_pass_collect, 1) \
	PASS(PICK_PERCENTILE, GpucolPickPercentile, gpucol_pass_pick_percentile, 1) \
	PASS(GROUP_POSITIONS, GpucolGroupPositions, gpucol_pass_group_positions, 1) \
	PASS(DESCRIBE_PAGES, GpucolDescribePages, gpucol_pass_describe_pages, 1) \
	PASS(MASK_ROWS, GpucolMaskRows, gpucol_pass_mask_rows, 1) \
	PASS(SHARE_STRINGS, GpucolShareStrings, gpucol_pass_share_strings, 1) \
	PASS(APPLY_PATCHES, GpucolApplyPatches, gpucol_pass_apply_patches, GPUCOL_WARP_SIZE)

#define GPUCOL_PASS_ENUM(name, ...) GPUCOL_PASS_##name,

typedef enum GpucolPass
{
	/* Each device has its own way to run these. */
	GPUCOL_PASS_ACCUMULATE,
	GPUCOL_PASS_SCAN,
	GPUCOL_PASS_SELECT,
	GPUCOL_PASS_SORT,

	GPUCOL_PASSES(GPUCOL_PASS_ENUM)
} GpucolPass;

/* Replace each count by the sum of those before it. */
typedef struct GpucolScanCounts
{
	uint32_t  nitems;
	uint64_t *counts;
} GpucolScanCounts;

/* The positions, from 1, of the rows whose state has its bit in wanted. */
typedef struct GpucolSelect
{
	uint32_t	   nitems;
	uint32_t	   wanted;
	const uint8_t *row_states;
	int64_t		  *positions;
	uint64_t	  *count;
} GpucolSelect;

GPUCOL_ROW_FN bool
gpucol_selects(const GpucolSelect *args, int64_t position)
{
	return (args->wanted >> args->row_states[position - 1] & 1) != 0;
}

/* A stable sort by the low key_bits of the keys.  The spare arrays are as large as the others. */
typedef struct GpucolSort
{
	uint32_t  nitems;
	int		  key_bits;
	uint64_t *keys;
	uint64_t *values;
	uint64_t *spare_keys;
	uint64_t *spare_values;
} GpucolSort;

#endif
