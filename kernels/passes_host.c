/*
 * passes_host.c
 *		The engine's kernels as loops on the CPU.
 */
#include "passes.h"

#define RADIX_BITS 8
#define RADIX (1 << RADIX_BITS)

#define PROBE_ROWS 64

/* A table of fewer stays in the cache. */
#define CACHED_ENTRIES 4096

/* The copy tells the compiler that no store changes the arguments. */
#define PASS_LOOP(name, Args, function, team_size) \
	static void loop_##name(const void *given) \
	{ \
		const Args args = *(const Args *) given; \
		for (uint32_t item = 0; item < args.nitems; item++) \
			function(&args, item, gpucol_solo()); \
	}

GPUCOL_PASSES(PASS_LOOP)
PASS_LOOP(ACCUMULATE, GpucolAccumulate, gpucol_pass_accumulate, 1)

/* What the probes of these rows will most likely read: a slot, the entry that it names, and that entry's strings. */
static void
prefetch_entries(const GpucolKeyLookup *args, const uint32_t *hashes, uint32_t count)
{
	uint32_t entries[PROBE_ROWS];
	uint32_t nentries = 0;

	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch(&args->slots[hashes[i] & args->slot_mask]);
	for (uint32_t i = 0; i < count; i++)
	{
		uint64_t slot = args->slots[hashes[i] & args->slot_mask];

		entries[nentries] = (uint32_t) slot - 1;
		nentries += (slot >> 32 == hashes[i]) & (entries[nentries] < args->first_new);
	}
	for (uint32_t key = 0; key < args->nkeys; key++)
	{
		const GpucolColumn *stored = &args->stored[key];
		size_t				width = gpucol_type_width(stored->type);

		for (uint32_t i = 0; i < nentries; i++)
		{
			__builtin_prefetch((const uint8_t *) stored->values + entries[i] * width);
			if (stored->states != NULL)
				__builtin_prefetch(stored->states + entries[i]);
		}
		for (uint32_t i = 0; stored->type == GPUCOL_BYTES && i < nentries; i++)
			__builtin_prefetch(stored->bytes +
							   ((const GpucolSpan *) stored->values)[entries[i]].offset);
	}
}

/* A GPU hides the misses of one probe behind its other threads.  Here a block of rows does. */
static void
probe_in_blocks(const void *given)
{
	const GpucolKeyLookup args = *(const GpucolKeyLookup *) given;

	if (args.first_new < CACHED_ENTRIES)
	{
		loop_PROBE(given);
		return;
	}
	for (uint32_t row = 0; row < args.nitems;)
	{
		uint32_t rows[PROBE_ROWS];
		uint32_t hashes[PROBE_ROWS];
		uint32_t count = 0;

		for (; row < args.nitems && count < PROBE_ROWS; row++)
		{
			rows[count] = row;
			count += gpucol_group_of(&args.rows, row) != GPUCOL_NO_GROUP;
			if (args.entries != NULL)
				args.entries[row] = GPUCOL_NO_GROUP;
		}
		for (uint32_t i = 0; i < count; i++)
			hashes[i] = gpucol_hash_keys(&args, rows[i]);
		prefetch_entries(&args, hashes, count);
		for (uint32_t i = 0; i < count; i++)
		{
			uint32_t entry = gpucol_probe(&args, rows[i], hashes[i]);

			if (args.entries != NULL)
				args.entries[rows[i]] = entry;
		}
	}
}

static void
scan_counts(const void *given)
{
	const GpucolScanCounts *args = given;
	uint64_t				total = 0;

	for (uint32_t i = 0; i < args->nitems; i++)
	{
		uint64_t count = args->counts[i];

		args->counts[i] = total;
		total += count;
	}
}

static void
select_rows(const void *given)
{
	const GpucolSelect args = *(const GpucolSelect *) given;
	uint64_t		   count = 0;

	for (int64_t position = 1; position <= args.nitems; position++)
	{
		args.positions[count] = position;
		count += gpucol_selects(&args, position);
	}
	*args.count = count;
}

/* Move the pairs to the spare arrays, in the order of one digit. */
static void
sort_by_digit(const GpucolSort *args, int shift)
{
	uint64_t		 starts[RADIX] = {};
	GpucolScanCounts scan = {RADIX, starts};

	for (uint32_t i = 0; i < args->nitems; i++)
		starts[(args->keys[i] >> shift) % RADIX]++;
	scan_counts(&scan);
	for (uint32_t i = 0; i < args->nitems; i++)
	{
		uint64_t to = starts[(args->keys[i] >> shift) % RADIX]++;

		args->spare_keys[to] = args->keys[i];
		args->spare_values[to] = args->values[i];
	}
}

/* qsort() is not stable, and PostgreSQL's sorts are out of reach here. */
static void
sort_pairs(const void *given)
{
	const GpucolSort *there = given;
	GpucolSort		  back = {there->nitems,	   there->key_bits, there->spare_keys,
							  there->spare_values, there->keys,		there->values};

	for (int shift = 0; shift < there->key_bits; shift += 2 * RADIX_BITS)
	{
		sort_by_digit(there, shift);
		sort_by_digit(&back, shift + RADIX_BITS);
	}
}

#define PASS_ENTRY(name, ...) [GPUCOL_PASS_##name] = loop_##name,

void
gpucol_host_run_pass(GpucolDevice *device, int pass, const void *args)
{
	static void (*const loops[])(const void *) = {[GPUCOL_PASS_ACCUMULATE] = loop_ACCUMULATE,
												  [GPUCOL_PASS_SCAN] = scan_counts,
												  [GPUCOL_PASS_SELECT] = select_rows,
												  [GPUCOL_PASS_SORT] = sort_pairs,
												  GPUCOL_PASSES(PASS_ENTRY)};

	(void) device;
	if (pass == GPUCOL_PASS_PROBE)
		probe_in_blocks(args);
	else
		loops[pass](args);
}
