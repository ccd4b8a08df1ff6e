/*
 * key_table.c
 *		Drive the passes of pass_keys.h, and grow the table between them.
 */
#include "key_table.h"

#define LEAST_SLOTS 64

/* Longer keys are copied by a team each. */
#define SHORT_KEY_BYTES 8

static void
reserve_slots(GpucolKeyTable *table, uint64_t nentries)
{
	GpucolRehash rehash = {.nitems = table->nslots, .old_slots = table->slots};

	if (nentries > GPUCOL_ROW_REFERENCE / 2)
		gpucol_device_fail(table->space->device, GPUCOL_OUT_OF_MEMORY,
						   "a batch has too many rows to group");
	if (gpucol_failed(table->space) || (table->nslots > 0 && 2 * nentries <= table->nslots))
		return;

	for (table->nslots = LEAST_SLOTS; table->nslots < 2 * nentries;)
		table->nslots *= 2;
	rehash.slots = table->slots =
		gpucol_allocate_zeroed(table->space, table->nslots * sizeof(uint64_t));
	rehash.slot_mask = table->nslots - 1;
	gpucol_run_pass(table->space, GPUCOL_PASS_REHASH, &rehash);
	gpucol_free(table->space, rehash.old_slots);
}

static void
reserve_entries(GpucolKeyTable *table, uint32_t nentries)
{
	GpucolDevice *device = table->space->device;

	if (nentries <= table->capacity)
		return;
	table->capacity = nentries > 2 * table->capacity ? nentries : 2 * table->capacity;
	for (uint32_t i = 0; i < table->nkeys; i++)
	{
		GpucolColumn old = table->keys[i];

		table->keys[i] =
			gpucol_allocate_column(table->space, old.type, table->capacity, table->nullable);
		table->keys[i].bytes = old.bytes;
		if (table->nentries > 0)
			device->copy(device, table->keys[i].values, old.values,
						 (size_t) table->nentries * gpucol_type_width(old.type));
		if (table->nentries > 0 && table->nullable)
			device->copy(device, table->keys[i].states, old.states, table->nentries);
		gpucol_free(table->space, old.values);
	}
}

static void
reserve_bytes(GpucolKeyTable *table, uint64_t nbytes)
{
	uint8_t *bytes = table->keys[0].bytes;

	if (bytes != NULL && nbytes <= table->bytes_capacity)
		return;
	if (nbytes > GPUCOL_MAX_TABLE_BYTES)
		gpucol_device_fail(table->space->device, GPUCOL_OUT_OF_MEMORY,
						   "a batch has too many bytes of keys");
	table->bytes_capacity = nbytes > 2 * table->bytes_capacity ? nbytes : 2 * table->bytes_capacity;
	if (table->bytes_capacity > GPUCOL_MAX_TABLE_BYTES)
		table->bytes_capacity = GPUCOL_MAX_TABLE_BYTES;
	bytes = gpucol_reallocate(table->space, bytes, table->nbytes, table->bytes_capacity);
	for (uint32_t i = 0; i < table->nkeys; i++)
		table->keys[i].bytes = bytes;
}

static void
store_new_entries(GpucolKeyTable *table, GpucolKeyLookup *lookup, const GpucolKeyCounters *added)
{
	uint32_t nrows = lookup->nitems;

	reserve_entries(table, table->nentries + (uint32_t) added->entries);
	reserve_bytes(table, table->nbytes + added->bytes);
	table->nentries += (uint32_t) added->entries;
	table->nbytes += added->bytes;

	memcpy(lookup->stored, table->keys, sizeof(table->keys));
	lookup->nitems = (uint32_t) added->entries;
	gpucol_run_pass(table->space,
					added->bytes > SHORT_KEY_BYTES * added->entries ? GPUCOL_PASS_STORE_LONG_KEYS :
																	  GPUCOL_PASS_STORE_KEYS,
					lookup);
	lookup->nitems = nrows;
	if (lookup->entries != NULL)
		gpucol_run_pass(table->space, GPUCOL_PASS_RESOLVE_ENTRIES, lookup);
}

void
gpucol_insert_keys(GpucolKeyTable *table, GpucolWorkspace *scratch, const GpucolColumn *keys,
				   GpucolGroupedRows rows, uint32_t nrows, uint32_t *entries)
{
	GpucolKeyLookup	  lookup = {.nitems = nrows,
								.nkeys = table->nkeys,
								.identical_keys = table->identical_keys,
								.seed = table->seed,
								.first_new = table->nentries,
								.first_new_byte = (uint32_t) table->nbytes,
								.rows = rows};
	GpucolKeyCounters added;

	reserve_slots(table, (uint64_t) table->nentries + nrows);
	lookup.slots = table->slots;
	lookup.slot_mask = table->nslots - 1;
	lookup.entries = entries;
	lookup.new_entries = gpucol_allocate(scratch, nrows * sizeof(GpucolNewEntry));
	lookup.counters = gpucol_allocate_zeroed(scratch, sizeof(GpucolKeyCounters));
	memcpy(lookup.keys, keys, table->nkeys * sizeof(GpucolColumn));
	memcpy(lookup.stored, table->keys, sizeof(table->keys));
	gpucol_run_pass(scratch, GPUCOL_PASS_PROBE, &lookup);

	if (scratch->device->download(scratch->device, &added, lookup.counters, sizeof(added)) &&
		added.entries > 0)
		store_new_entries(table, &lookup, &added);
	gpucol_free(scratch, lookup.new_entries);
}
