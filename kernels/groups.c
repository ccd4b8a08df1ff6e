/*
 * groups.c
 *		Group rows, accumulate their aggregates, and emit the groups.
 *
 * Nothing is sized by estimate.  When the groups outgrow their memory they go
 * back as partial ones, for the backend to merge, and the tables start empty.
 */
#include "groups.h"

/* Groups smaller than this are not what fills a device. */
#define WORTH_FLUSHING ((size_t) 64 << 20)

static uint32_t
count_groups(const GpucolGroups *groups)
{
	return groups->grouping.nkeys == 0 ? 1 : groups->table.nentries;
}

static uint64_t *
word_array(const GpucolGroups *groups, uint32_t word)
{
	return groups->words + (size_t) word * groups->word_capacity;
}

static bool
reserve_words(GpucolGroups *groups)
{
	GpucolDevice   *device = groups->space.device;
	const uint64_t *old = groups->words;
	uint32_t		old_capacity = groups->word_capacity;

	if (old != NULL && count_groups(groups) <= old_capacity)
		return !gpucol_failed(&groups->space);
	groups->word_capacity = GPUCOL_ALIGN_UP(groups->table.capacity + 1);
	groups->words = gpucol_allocate_zeroed(
		&groups->space, sizeof(uint64_t) * groups->grouping.nwords * groups->word_capacity);
	if (groups->words == NULL)
		return false;
	for (uint32_t word = 0; old != NULL && word < groups->grouping.nwords; word++)
		device->copy(device, word_array(groups, word), old + (size_t) word * old_capacity,
					 old_capacity * sizeof(uint64_t));
	gpucol_free(&groups->space, old);
	return !gpucol_failed(&groups->space);
}

static void
start_empty(GpucolGroups *groups)
{
	const GpucolGrouping *grouping = &groups->grouping;
	GpucolKeyTable		  empty = {.space = &groups->space, .seed = grouping->seed};

	gpucol_free_all(&groups->space);
	groups->table = empty;
	groups->table.nkeys = grouping->nkeys;
	groups->table.identical_keys = grouping->identical_keys;
	groups->table.nullable = true;
	for (uint32_t i = 0; i < grouping->nkeys; i++)
		groups->table.keys[i].type = grouping->key_types[i];

	for (uint32_t i = 0; i < grouping->nsets; i++)
	{
		GpucolMembers *members = &groups->members[i];

		*members = (GpucolMembers){.distinct = empty};
		members->distinct.nkeys = grouping->nkeys > 0 ? 2 : 1;
		members->distinct.keys[0].type = grouping->sets[i].type;
		members->distinct.keys[1].type = GPUCOL_INT4;
	}
	groups->words = NULL;
	reserve_words(groups);
}

void
gpucol_groups_init(GpucolGroups *groups, GpucolDevice *device, GpucolResults *results)
{
	groups->space.device = device;
	groups->results = results;
	start_empty(groups);
}

/* The keys, then the words, with room for one more column; NULL on failure. */
static GpucolColumn *
group_columns(const GpucolGroups *groups, GpucolWorkspace *scratch)
{
	uint32_t	  nkeys = groups->grouping.nkeys;
	uint32_t	  ncolumns = nkeys + groups->grouping.nwords;
	GpucolColumn *columns = gpucol_allocate_host(scratch, (ncolumns + 1) * sizeof(GpucolColumn));

	for (uint32_t i = 0; columns != NULL && i < ncolumns; i++)
	{
		columns[i] = i < nkeys ? groups->table.keys[i] :
								 (GpucolColumn){.values = word_array(groups, i - nkeys),
												.type = GPUCOL_INT8};
		columns[i].nrows = count_groups(groups);
	}
	return columns;
}

static void
emit_members(GpucolGroups *groups, GpucolWorkspace *scratch, uint32_t set)
{
	const GpucolMembers *members = &groups->members[set];
	uint32_t			 nkeys = groups->grouping.nkeys;
	GpucolColumn		*columns = group_columns(groups, scratch);
	GpucolGroupPositions owners = {members->distinct.nentries, members->distinct.keys[1], NULL};
	GpucolSelection		 selection = {
		.kind = GPUCOL_BATCH_SET_MEMBERS, .set = set, .ncolumns = nkeys + 1, .columns = columns};

	if (columns == NULL)
		return;
	columns[nkeys] = members->distinct.keys[0];
	if (groups->grouping.sets[set].kind == GPUCOL_SET_PERCENTILE)
	{
		owners = (GpucolGroupPositions){
			members->nlisted, {.values = members->list.groups, .type = GPUCOL_INT8}, NULL};
		columns[nkeys] = (GpucolColumn){.values = members->list.orders, .type = GPUCOL_INT8};
	}
	selection.nrows = columns[nkeys].nrows = owners.nitems;
	selection.last_positions = gpucol_number_rows(scratch, 1, owners.nitems);
	if (nkeys > 0)
	{
		selection.positions = owners.positions =
			gpucol_allocate(scratch, owners.nitems * sizeof(int64_t));
		gpucol_run_pass(scratch, GPUCOL_PASS_GROUP_POSITIONS, &owners);
	}
	gpucol_emit(groups->results, scratch, &selection);
	gpucol_free(scratch, selection.positions);
	gpucol_free(scratch, selection.last_positions);
}

static void
flush(GpucolGroups *groups, GpucolWorkspace *scratch)
{
	GpucolSelection selection = {.kind = GPUCOL_BATCH_PARTIAL_GROUPS,
								 .nrows = count_groups(groups),
								 .ncolumns = groups->grouping.nkeys + groups->grouping.nwords,
								 .columns = group_columns(groups, scratch),
								 .positions = gpucol_number_rows(scratch, 1, count_groups(groups))};

	gpucol_emit(groups->results, scratch, &selection);
	for (uint32_t set = 0; set < groups->grouping.nsets; set++)
		emit_members(groups, scratch, set);
	groups->partial = true;
	start_empty(groups);
}

/* Of the table that has the most. */
static uint64_t
most_key_bytes(const GpucolGroups *groups)
{
	uint64_t most = groups->table.nbytes;

	for (uint32_t set = 0; set < groups->grouping.nsets; set++)
	{
		if (groups->members[set].distinct.nbytes > most)
			most = groups->members[set].distinct.nbytes;
	}
	return most;
}

static uint64_t
string_bytes(GpucolWorkspace *scratch, GpucolColumn column, uint32_t nrows)
{
	GpucolPackStrings strings;
	uint64_t		  nbytes;

	if (column.type != GPUCOL_BYTES)
		return 0;
	strings = gpucol_measure_strings(scratch, column, nrows);
	nbytes = gpucol_measured_bytes(scratch, &strings);
	gpucol_free(scratch, strings.offsets);
	return nbytes;
}

/* The most that these rows could add to the bytes of the tables. */
static uint64_t
measure_keys(const GpucolGrouping *grouping, GpucolWorkspace *scratch, const GpucolColumn *columns,
			 uint32_t nrows)
{
	uint64_t nbytes = 0;

	for (uint32_t i = 0; i < grouping->nkeys; i++)
		nbytes += string_bytes(scratch, columns[i], nrows);
	for (uint32_t i = 0; i < grouping->nsets; i++)
		nbytes +=
			string_bytes(scratch, columns[grouping->nkeys + grouping->sets[i].argument], nrows);
	return nbytes;
}

static bool
has_large_table(const GpucolGroups *groups)
{
	return most_key_bytes(groups) >= GPUCOL_LARGE_TABLE_BYTES;
}

static bool
needs_flush(const GpucolGroups *groups, uint64_t new_bytes)
{
	const GpucolDevice *device = groups->space.device;
	size_t				size = groups->space.size;
	bool				full =
		groups->table.nentries >= GPUCOL_FULL_TABLE_ENTRIES ||
		(has_large_table(groups) && most_key_bytes(groups) + new_bytes > GPUCOL_MAX_TABLE_BYTES);

	for (uint32_t set = 0; set < groups->grouping.nsets; set++)
		full |= groups->members[set].distinct.nentries >= GPUCOL_FULL_TABLE_ENTRIES ||
				groups->members[set].nlisted >= GPUCOL_FULL_TABLE_ENTRIES;

	/* The next batch may double the tables, and a flush needs as much again. */
	return full || size > groups->grouping.memory_limit ||
		   (size > WORTH_FLUSHING && device->memory_used + 4 * size > device->memory_limit);
}

static void
collect(GpucolGroups *groups, GpucolMembers *members, GpucolGroupedRows rows, uint32_t nrows)
{
	GpucolCollect *list = &members->list;

	if (list->count == NULL)
		list->count = gpucol_allocate_zeroed(&groups->space, sizeof(uint64_t));
	if (members->nlisted + nrows > members->list_capacity)
	{
		size_t kept = members->nlisted * sizeof(uint64_t);

		members->list_capacity = 2 * members->nlisted + nrows;
		list->groups = gpucol_reallocate(&groups->space, list->groups, kept,
										 members->list_capacity * sizeof(uint64_t));
		list->orders = gpucol_reallocate(&groups->space, list->orders, kept,
										 members->list_capacity * sizeof(uint64_t));
	}
	list->nitems = nrows;
	list->rows = rows;
	gpucol_run_pass(&groups->space, GPUCOL_PASS_COLLECT, list);
	members->nlisted = (uint32_t) gpucol_fetch_word(&groups->space, list->count);
}

static void
accumulate(GpucolGroups *groups, GpucolAccumulator accumulator, GpucolGroupedRows rows,
		   uint32_t nrows)
{
	GpucolAccumulate args = {
		nrows, rows, accumulator, word_array(groups, accumulator.word),
		word_array(groups, accumulator.word + (accumulator.kind == GPUCOL_SUM_WIDE))};

	gpucol_run_pass(&groups->space, GPUCOL_PASS_ACCUMULATE, &args);
}

/* Find or make the group of each row that counts.  False on failure. */
static bool
find_groups(GpucolGroups *groups, GpucolWorkspace *scratch, const GpucolColumn *keys,
			GpucolGroupedRows *rows, uint32_t nrows)
{
	if (groups->grouping.nkeys > 0)
	{
		uint32_t *entries = gpucol_allocate(scratch, nrows * sizeof(uint32_t));

		gpucol_insert_keys(&groups->table, scratch, keys, *rows, nrows, entries);
		*rows = (GpucolGroupedRows){.groups = entries};
	}
	return reserve_words(groups);
}

static GpucolAccumulator
count_of(const GpucolSet *set)
{
	return (GpucolAccumulator){GPUCOL_SUM, GPUCOL_TERM_ONE, -1, set->word};
}

static void
add_members(GpucolGroups *groups, GpucolWorkspace *scratch, uint32_t set, GpucolGroupedRows rows,
			uint32_t nrows)
{
	GpucolColumn keys[] = {
		rows.argument, {.values = (uint32_t *) rows.groups, .nrows = nrows, .type = GPUCOL_INT4}};

	if (groups->grouping.sets[set].kind == GPUCOL_SET_PERCENTILE)
		collect(groups, &groups->members[set], rows, nrows);
	else
		gpucol_insert_keys(&groups->members[set].distinct, scratch, keys, rows, nrows, NULL);
}

void
gpucol_groups_add(GpucolGroups *groups, GpucolWorkspace *scratch, const GpucolColumn *columns,
				  const uint8_t *row_states, uint32_t nrows)
{
	const GpucolGrouping *grouping = &groups->grouping;
	const GpucolColumn	 *arguments = columns + grouping->nkeys;
	GpucolGroupedRows	  rows = {.row_states = row_states};

	if (nrows == 0)
		return;
	if (needs_flush(groups,
					has_large_table(groups) ? measure_keys(grouping, scratch, columns, nrows) : 0))
		flush(groups, scratch);
	if (!find_groups(groups, scratch, columns, &rows, nrows))
		return;
	for (uint32_t i = 0; i < grouping->naccumulators; i++)
	{
		GpucolAccumulator accumulator = grouping->accumulators[i];

		rows.argument =
			accumulator.argument < 0 ? (GpucolColumn){0} : arguments[accumulator.argument];
		accumulate(groups, accumulator, rows, nrows);
	}
	for (uint32_t i = 0; i < grouping->nsets; i++)
	{
		rows.argument = arguments[grouping->sets[i].argument];
		add_members(groups, scratch, i, rows, nrows);
	}
}

static void
merge_word(GpucolGroups *groups, GpucolAccumulator accumulator, const GpucolColumn *words,
		   const uint32_t *entries, uint32_t nrows)
{
	uint32_t		 high = accumulator.word + (accumulator.kind == GPUCOL_SUM_WIDE);
	GpucolMergeWords args = {nrows,
							 accumulator.kind,
							 entries,
							 words[accumulator.word].values,
							 words[high].values,
							 word_array(groups, accumulator.word),
							 word_array(groups, high)};

	gpucol_run_pass(&groups->space, GPUCOL_PASS_MERGE_WORDS, &args);
}

/* A set's word is zero, or counts members that no other batch has. */
static void
merge_words(GpucolGroups *groups, const GpucolColumn *words, const uint32_t *entries,
			uint32_t nrows)
{
	for (uint32_t i = 0; i < groups->grouping.naccumulators; i++)
		merge_word(groups, groups->grouping.accumulators[i], words, entries, nrows);
	for (uint32_t i = 0; i < groups->grouping.nsets; i++)
		merge_word(groups, count_of(&groups->grouping.sets[i]), words, entries, nrows);
}

bool
gpucol_groups_merge(GpucolGroups *groups, GpucolWorkspace *scratch, const GpucolBatch *batch,
					const GpucolColumn *columns)
{
	const GpucolColumn *after_keys = columns + groups->grouping.nkeys;
	GpucolGroupedRows	rows = {};

	/* Groups that have overflowed once will be merged again anyway. */
	if (groups->partial || batch->kind == GPUCOL_BATCH_ROWS || batch->kind == GPUCOL_BATCH_RECHECKS)
		return false;
	if (needs_flush(groups, batch->nbytes))
		flush(groups, scratch);
	if (!find_groups(groups, scratch, columns, &rows, batch->nrows))
		return true;
	if (batch->kind != GPUCOL_BATCH_SET_MEMBERS)
		merge_words(groups, after_keys, rows.groups, batch->nrows);
	else
	{
		rows.argument = *after_keys;
		add_members(groups, scratch, batch->set, rows, batch->nrows);
	}
	return true;
}

void
gpucol_groups_split(const GpucolGroups *groups, GpucolWorkspace *scratch, const GpucolBatch *batch,
					const GpucolColumn *columns)
{
	uint32_t		nhashed = groups->grouping.nkeys + (batch->kind == GPUCOL_BATCH_SET_MEMBERS);
	GpucolKeyLookup lookup = {.nkeys = nhashed < GPUCOL_MAX_KEYS ? nhashed : GPUCOL_MAX_KEYS,
							  .seed = groups->grouping.seed};
	size_t			size = batch->nrows * sizeof(uint64_t);
	uint64_t	   *parts = gpucol_allocate(scratch, size);
	int64_t		   *positions = gpucol_number_rows(scratch, 1, batch->nrows);

	if (gpucol_failed(scratch))
		return;
	memcpy(lookup.keys, columns + nhashed - lookup.nkeys, lookup.nkeys * sizeof(GpucolColumn));
	for (uint32_t row = 0; row < batch->nrows; row++)
		parts[row] = gpucol_hash_keys(&lookup, row) % GPUCOL_PARTS;
	gpucol_sort_pairs(scratch, parts, (uint64_t *) positions, batch->nrows,
					  gpucol_count_bits(GPUCOL_PARTS - 1));

	for (uint32_t row = 0; row < batch->nrows && !gpucol_failed(scratch);)
	{
		GpucolSelection part = {.kind = batch->kind,
								.set = batch->set,
								.part = (uint32_t) parts[row],
								.ncolumns = batch->ncolumns,
								.columns = columns,
								.positions = positions + row};

		for (; row < batch->nrows && parts[row] == part.part; row++)
			part.nrows++;
		gpucol_emit(groups->results, scratch, &part);
	}
}

static void
finish_set(GpucolGroups *groups, GpucolWorkspace *scratch, const GpucolSet *set,
		   const GpucolMembers *members)
{
	GpucolPickPercentile pick = {count_groups(groups), members->nlisted,
								 members->list.groups, members->list.orders,
								 set->fraction,		   word_array(groups, set->word)};

	if (set->kind == GPUCOL_SET_DISTINCT)
		accumulate(groups, count_of(set),
				   (GpucolGroupedRows){.groups = members->distinct.keys[1].values},
				   members->distinct.nentries);
	else if (members->nlisted > 0)
	{
		gpucol_sort_pairs(scratch, members->list.orders, members->list.groups, members->nlisted,
						  64);
		gpucol_sort_pairs(scratch, members->list.groups, members->list.orders, members->nlisted,
						  gpucol_count_bits(count_groups(groups)));
		gpucol_run_pass(scratch, GPUCOL_PASS_PICK_PERCENTILE, &pick);
	}
}

void
gpucol_groups_finish(GpucolGroups *groups, GpucolWorkspace *scratch, GpucolLoadedProgram program)
{
	GpucolSelection selection = {.kind = GPUCOL_BATCH_GROUPS,
								 .ncolumns = groups->grouping.nkeys + groups->grouping.nwords};
	GpucolFrame		frame;

	if (groups->partial || program.host->noutputs == 0)
	{
		flush(groups, scratch);
		return;
	}
	for (uint32_t i = 0; i < groups->grouping.nsets; i++)
		finish_set(groups, scratch, &groups->grouping.sets[i], &groups->members[i]);

	selection.columns = group_columns(groups, scratch);
	if (count_groups(groups) > 0 && selection.columns != NULL &&
		gpucol_frame_init(&frame, scratch, program, count_groups(groups)) &&
		gpucol_frame_bind_columns(&frame, selection.columns, groups->table.nbytes) &&
		gpucol_frame_run(&frame))
	{
		selection.positions =
			gpucol_frame_select(&frame, 1 << GPUCOL_VALID | 1 << GPUCOL_RECHECK, &selection.nrows);
		gpucol_emit(groups->results, scratch, &selection);
	}
	if (!program.host->provisional)
		start_empty(groups);
}
