/*
 * pass_keys.h
 *		Number the distinct keys of rows, through an open-addressed hash table.
 *
 * No thread ever waits for another:
 *
 * 1. Probe.  A row that meets an empty slot claims it by its row number and
 *	  takes the next entry number.  Others compare their full key with what a
 *	  slot stands for, which is a stored entry or such a row.
 * 2. The host makes room for the new entries.
 * 3. Store.  Each new entry copies its row's key and takes over the slot.
 * 4. Resolve.  Rows that matched a row take that row's entry number.
 *
 * A slot is 32 bits of hash over a reference plus one, so that zero is empty.
 * The table is at most half full, even if every row of the batch is new.
 */
#ifndef GPUCOL_PASS_KEYS_H
#define GPUCOL_PASS_KEYS_H

#include "chunk.h"
#include "pass_accumulate.h"
#include "pass_rows.h"

#define GPUCOL_ROW_REFERENCE 0x80000000U

typedef struct GpucolKeyCounters
{
	uint64_t entries; /* new in this batch */
	uint64_t bytes;
} GpucolKeyCounters;

typedef struct GpucolNewEntry
{
	uint32_t row;
	uint32_t slot;
	uint32_t offset; /* among the new bytes */
} GpucolNewEntry;

typedef struct GpucolKeyLookup
{
	uint32_t		   nitems;
	uint32_t		   nkeys;
	uint32_t		   identical_keys;
	uint32_t		   slot_mask;
	uint64_t		  *slots;
	uint64_t		   seed;
	uint32_t		   first_new; /* entry */
	uint32_t		   first_new_byte;
	GpucolGroupedRows  rows;	/* which rows count */
	uint32_t		  *entries; /* of each row; NULL if nobody asks */
	GpucolNewEntry	  *new_entries;
	GpucolKeyCounters *counters;
	GpucolColumn	   keys[GPUCOL_MAX_KEYS];
	GpucolColumn	   stored[GPUCOL_MAX_KEYS];
} GpucolKeyLookup;

GPUCOL_ROW_FN GpucolValue
gpucol_load_key(const GpucolKeyLookup *args, const GpucolColumn *columns, uint32_t key,
				uint32_t row)
{
	GpucolValue value = gpucol_load(&columns[key], row);

	if (value.state != GPUCOL_VALID)
		return gpucol_no_value(GPUCOL_NULL);
	return (args->identical_keys >> key & 1) != 0 ? value :
													gpucol_canonical(columns[key].type, value);
}

GPUCOL_ROW_FN uint64_t
gpucol_mix_word(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9E3779B97F4A7C15;
	hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
	return hash ^ hash >> 32;
}

/* Not xxHash or MurmurHash, for which anyone can write down strings that collide under every seed. */
GPUCOL_ROW_FN uint64_t
gpucol_mix_bytes(uint64_t hash, const uint8_t *data, uint32_t len)
{
	hash = gpucol_mix_word(hash, len);
	GPUCOL_NO_UNROLL
	for (; len > 8; data += 8, len -= 8)
		hash = gpucol_mix_word(hash, gpucol_read_bytes(data, 8));
	return len > 0 ? gpucol_mix_word(hash, gpucol_read_bytes(data, len)) : hash;
}

GPUCOL_ROW_FN uint32_t
gpucol_hash_keys(const GpucolKeyLookup *args, uint32_t row)
{
	uint64_t hash = args->seed;

	for (uint32_t key = 0; key < args->nkeys; key++)
	{
		GpucolValue value = gpucol_load_key(args, args->keys, key, row);

		if (args->keys[key].type == GPUCOL_BYTES)
			hash = gpucol_mix_bytes(hash + value.state, value.data, value.len);
		else
			hash = gpucol_mix_word(hash + value.state, (uint64_t) value.word);
		if (args->keys[key].type == GPUCOL_DECIMAL)
			hash = gpucol_mix_word(hash, (uint64_t) value.high);
	}
	return (uint32_t) hash;
}

GPUCOL_ROW_FN bool
gpucol_keys_equal(const GpucolKeyLookup *args, uint32_t row, const GpucolColumn *others,
				  uint32_t other_row)
{
	for (uint32_t key = 0; key < args->nkeys; key++)
	{
		GpucolValue a = gpucol_load_key(args, args->keys, key, row);
		GpucolValue b = gpucol_load_key(args, others, key, other_row);

		if (a.state != b.state || a.word != b.word || a.high != b.high || a.len != b.len ||
			(a.len > 0 && !gpucol_same_bytes(a.data, b.data, a.len)))
			return false;
	}
	return true;
}

GPUCOL_ROW_FN uint32_t
gpucol_key_bytes(const GpucolKeyLookup *args, uint32_t row)
{
	uint32_t bytes = 0;

	for (uint32_t key = 0; key < args->nkeys; key++)
	{
		if (args->keys[key].type == GPUCOL_BYTES)
			bytes += gpucol_load_key(args, args->keys, key, row).len;
	}
	return bytes;
}

/* The row's entry, or a reference to the row that has its key. */
GPUCOL_ROW_FN uint32_t
gpucol_probe(const GpucolKeyLookup *args, uint32_t row, uint32_t hash)
{
	uint64_t	   claim = (uint64_t) hash << 32 | ((GPUCOL_ROW_REFERENCE | row) + 1);
	GpucolNewEntry entry = {row, hash & args->slot_mask, 0};
	uint32_t	   bytes;
	uint32_t	   number;

	for (uint64_t slot; (slot = gpucol_atomic_claim(&args->slots[entry.slot], claim)) != 0;)
	{
		uint32_t reference = (uint32_t) slot - 1;

		if (slot >> 32 == hash &&
			((reference & GPUCOL_ROW_REFERENCE) != 0 ?
				 gpucol_keys_equal(args, row, args->keys, reference ^ GPUCOL_ROW_REFERENCE) :
				 gpucol_keys_equal(args, row, args->stored, reference)))
			return reference;
		entry.slot = (entry.slot + 1) & args->slot_mask;
	}

	bytes = gpucol_key_bytes(args, row);
	if (bytes > 0)
		entry.offset = (uint32_t) gpucol_atomic_take(&args->counters->bytes, bytes);
	number = (uint32_t) gpucol_atomic_add(&args->counters->entries, 1);
	args->new_entries[number] = entry;
	return args->first_new + number;
}

GPUCOL_ROW_FN void
gpucol_pass_probe(const GpucolKeyLookup *args, uint32_t row, GpucolTeam team)
{
	uint32_t entry = gpucol_group_of(&args->rows, row) == GPUCOL_NO_GROUP ?
						 GPUCOL_NO_GROUP :
						 gpucol_probe(args, row, gpucol_hash_keys(args, row));

	(void) team;
	if (args->entries != NULL)
		args->entries[row] = entry;
}

GPUCOL_ROW_FN void
gpucol_pass_store_keys(const GpucolKeyLookup *args, uint32_t number, GpucolTeam team)
{
	GpucolNewEntry entry = args->new_entries[number];
	uint32_t	   offset = args->first_new_byte + entry.offset;
	uint64_t	  *slot = &args->slots[entry.slot];

	for (uint32_t key = 0; key < args->nkeys; key++)
	{
		GpucolValue value = gpucol_load(&args->keys[key], entry.row);

		if (args->keys[key].type == GPUCOL_BYTES && value.state == GPUCOL_VALID)
		{
			gpucol_copy_bytes(team, args->stored[key].bytes + offset, value.data, value.len);
			value.data = args->stored[key].bytes + offset;
			offset += value.len;
		}
		if (team.lane == 0)
			gpucol_store(&args->stored[key], args->first_new + number, value);
	}
	if (team.lane == 0)
		*slot = *slot >> 32 << 32 | (args->first_new + number + 1);
}

GPUCOL_ROW_FN void
gpucol_pass_resolve_entries(const GpucolKeyLookup *args, uint32_t row, GpucolTeam team)
{
	uint32_t entry = args->entries[row];

	(void) team;
	if (entry != GPUCOL_NO_GROUP && (entry & GPUCOL_ROW_REFERENCE) != 0)
		args->entries[row] = args->entries[entry ^ GPUCOL_ROW_REFERENCE];
}

typedef struct GpucolRehash
{
	uint32_t		nitems; /* old slots */
	uint32_t		slot_mask;
	const uint64_t *old_slots;
	uint64_t	   *slots;
} GpucolRehash;

GPUCOL_ROW_FN void
gpucol_pass_rehash(const GpucolRehash *args, uint32_t old, GpucolTeam team)
{
	uint64_t slot = args->old_slots[old];
	uint32_t at = (uint32_t) (slot >> 32);

	(void) team;
	while (slot != 0 && gpucol_atomic_claim(&args->slots[at & args->slot_mask], slot) != 0)
		at++;
}

#endif
