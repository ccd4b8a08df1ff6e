/*
 * scan_merge.c
 *		Finish partial groups by sorting them, which spills to disk as need be.
 *
 * A sorted row is the query's keys, a tag, a partial group's words, and a value
 * for each aggregate.  The tag says which one of these is there: WORDS_TAG, or
 * an aggregate's number.  So a group's words come first, and then each
 * aggregate's values together, in order if it needs that.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "compat.h"
#include "datum.h"
#include "scan.h"
#include "scan_merge.h"

#define WORDS_TAG (-1)

struct GpucolMerge
{
	const GpucolGroupSpec *spec;
	int					   nkeys; /* the query's, and so the index of the tag */
	List				  *final_keys;
	ExprContext			  *context; /* its inner tuple holds the device's keys */
	TupleTableSlot		  *input;
	Tuplesortstate		  *sort;
	SortSupport			   comparators; /* by column */
	bytea				  *packed_words;
	uint64				  *words;

	bool			 sets_finished; /* the groups came finished, and so without members */
	bool			 sorted;
	bool			 more;
	TupleTableSlot	*next;
	TupleTableSlot	*first; /* of the group */
	TupleTableSlot	*previous;
	MemoryContext	 group_memory;
	GpucolLeftovers *leftovers;
};

#define TAG_COLUMN(merge) ((merge)->nkeys)
#define WORDS_COLUMN(merge) ((merge)->nkeys + 1)
#define VALUE_COLUMN(merge, aggregate) ((merge)->nkeys + 2 + (aggregate))

typedef struct SortColumns
{
	int			count;
	AttrNumber *numbers;
	Oid		   *operators;
	Oid		   *collations;
} SortColumns;

static void
sort_by(GpucolMerge *merge, SortColumns *columns, int column, Oid less, Oid collation)
{
	SortSupport comparator = &merge->comparators[column];

	/* Only equality matters, and bytes are the quickest way to it. */
	if (OidIsValid(collation) && get_collation_isdeterministic(collation))
		collation = C_COLLATION_OID;
	columns->numbers[columns->count] = (AttrNumber) (column + 1);
	columns->operators[columns->count] = less;
	columns->collations[columns->count++] = collation;
	comparator->ssup_cxt = CurrentMemoryContext;
	comparator->ssup_collation = collation;
	PrepareSortSupportFromOrderingOp(less, comparator);
}

static void
begin_sort(GpucolMerge *merge, List *final_keys, List *sort_operators)
{
	const GpucolGroupSpec *spec = merge->spec;
	int					   ncolumns = VALUE_COLUMN(merge, spec->naggregates);
	TupleDesc			   row = CreateTemplateTupleDesc(ncolumns);
	SortColumns columns = {0, palloc(ncolumns * sizeof(AttrNumber)), palloc(ncolumns * sizeof(Oid)),
						   palloc(ncolumns * sizeof(Oid))};

	merge->comparators = palloc0(ncolumns * sizeof(SortSupportData));
	for (int i = 0; i < merge->nkeys; i++)
	{
		Node *key = list_nth(final_keys, i);

		TupleDescInitEntry(row, (AttrNumber) (i + 1), NULL, exprType(key), exprTypmod(key), 0);
		sort_by(merge, &columns, i, list_nth_oid(sort_operators, i), exprCollation(key));
	}
	TupleDescInitEntry(row, TAG_COLUMN(merge) + 1, NULL, INT4OID, -1, 0);
	TupleDescInitEntry(row, WORDS_COLUMN(merge) + 1, NULL, BYTEAOID, -1, 0);
	sort_by(merge, &columns, TAG_COLUMN(merge), Int4LessOperator, InvalidOid);
	for (int i = 0; i < spec->naggregates; i++)
	{
		const GpucolAggregate *aggregate = &spec->aggregates[i];
		Oid type = OidIsValid(aggregate->argument_type) ? aggregate->argument_type : BOOLOID;

		TupleDescInitEntry(row, VALUE_COLUMN(merge, i) + 1, NULL, type, -1, 0);
		/* min and max take their values in any order. */
		if (aggregate->set != GPUCOL_NO_SET &&
			(aggregate->counts || aggregate->aggref->aggorder != NIL))
			sort_by(merge, &columns, VALUE_COLUMN(merge, i),
					lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr,
					aggregate->aggref->inputcollid);
	}

	merge->sort =
		tuplesort_begin_heap(row, columns.count, columns.numbers, columns.operators,
							 columns.collations, palloc0(ncolumns * sizeof(bool)), work_mem, NULL,
							 spec->grouping.nsets > 0 ? TUPLESORT_RANDOMACCESS : TUPLESORT_NONE);
	merge->input = MakeSingleTupleTableSlot(row, &TTSOpsVirtual);
	merge->next = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
	merge->first = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
	merge->previous = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
}

GpucolMerge *
gpucol_merge_begin(const GpucolGroupSpec *spec, List *final_keys, List *sort_operators,
				   EState *estate)
{
	GpucolMerge *merge = palloc0(sizeof(GpucolMerge));
	size_t		 words_size = spec->grouping.nwords * sizeof(uint64);
	TupleDesc	 device_keys =
		ExecTypeFromExprList(list_truncate(list_copy(spec->inputs), (int) spec->grouping.nkeys));

	merge->spec = spec;
	merge->nkeys = list_length(final_keys);
	merge->final_keys = ExecInitExprList(final_keys, NULL);
	merge->context = CreateExprContext(estate);
	merge->context->ecxt_innertuple =
		ExecStoreAllNullTuple(MakeSingleTupleTableSlot(device_keys, &TTSOpsVirtual));
	merge->words = palloc(words_size);
	merge->packed_words = palloc(VARHDRSZ + words_size);
	SET_VARSIZE(merge->packed_words, VARHDRSZ + words_size);
	merge->leftovers = palloc(spec->naggregates * sizeof(GpucolLeftovers));
	merge->group_memory =
		AllocSetContextCreate(CurrentMemoryContext, "gpucol merged group", ALLOCSET_DEFAULT_SIZES);
	begin_sort(merge, final_keys, sort_operators);
	return merge;
}

/* The device's keys are in the inner tuple. */
static void
compute_keys(GpucolMerge *merge)
{
	TupleTableSlot *input = ExecStoreAllNullTuple(merge->input);
	ListCell	   *cell;

	foreach(cell, merge->final_keys)
	{
		int i = foreach_current_index(cell);

		input->tts_values[i] = ExecEvalExpr(lfirst(cell), merge->context, &input->tts_isnull[i]);
	}
}

static void
put(GpucolMerge *merge, int tag, Datum value)
{
	TupleTableSlot *input = merge->input;
	int				column = tag == WORDS_TAG ? WORDS_COLUMN(merge) : VALUE_COLUMN(merge, tag);

	input->tts_values[TAG_COLUMN(merge)] = Int32GetDatum(tag);
	input->tts_values[column] = value;
	input->tts_isnull[TAG_COLUMN(merge)] = input->tts_isnull[column] = false;
	tuplesort_puttupleslot(merge->sort, input);
	input->tts_isnull[column] = true;
}

static void
put_words(GpucolMerge *merge)
{
	memcpy(VARDATA(merge->packed_words), merge->words, VARSIZE(merge->packed_words) - VARHDRSZ);
	put(merge, WORDS_TAG, PointerGetDatum(merge->packed_words));
}

static void
put_member(GpucolMerge *merge, uint32 set, GpucolValue value)
{
	const GpucolGroupSpec *spec = merge->spec;
	int					   owner = 0;

	while (spec->aggregates[owner].set != (int) set)
		owner++;
	if (spec->grouping.sets[set].kind == GPUCOL_SET_PERCENTILE)
		value = gpucol_decode_order(GPUCOL_FLOAT8, value.word);
	put(merge, owner, gpucol_to_datum(spec->aggregates[owner].argument_type, &value));
}

void
gpucol_merge_add_batch(GpucolMerge *merge, const GpucolBatch *batch)
{
	const GpucolGrouping *grouping = &merge->spec->grouping;
	TupleTableSlot		 *keys = merge->context->ecxt_innertuple;
	MemoryContext		  caller = MemoryContextSwitchTo(merge->context->ecxt_per_tuple_memory);

	merge->sets_finished = batch->kind == GPUCOL_BATCH_GROUPS;
	for (uint32 row = 0; row < batch->nrows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(merge->context);
		gpucol_read_datums(batch, row, 0, (int) grouping->nkeys, merge->spec->input_types,
						   keys->tts_values, keys->tts_isnull);
		compute_keys(merge);
		if (batch->kind == GPUCOL_BATCH_SET_MEMBERS)
			put_member(merge, batch->set, gpucol_batch_value(batch, grouping->nkeys, row));
		else
		{
			for (uint32 i = 0; i < grouping->nwords; i++)
				merge->words[i] = gpucol_batch_word(batch, grouping->nkeys + i, row);
			put_words(merge);
		}
	}
	MemoryContextSwitchTo(caller);
}

static void
accumulate_row(GpucolMerge *merge, const GpucolValue *arguments)
{
	const GpucolGrouping *grouping = &merge->spec->grouping;

	memset(merge->words, 0, grouping->nwords * sizeof(uint64));
	for (uint32 i = 0; i < grouping->naccumulators; i++)
	{
		GpucolAccumulator accumulator = grouping->accumulators[i];
		GpucolValue		  value =
			accumulator.argument < 0 ? gpucol_integer(0) : arguments[accumulator.argument];
		GpucolType type = GPUCOL_BOOL;
		uint64	  *words = &merge->words[accumulator.word];

		if (value.state != GPUCOL_VALID)
			continue;
		if (accumulator.argument >= 0)
			(void) gpucol_type_of(list_nth_oid(merge->spec->input_types,
											   (int) grouping->nkeys + accumulator.argument),
								  &type);
		words[0] = gpucol_term(accumulator.term, type, value);
		if (accumulator.kind == GPUCOL_SUM_WIDE)
			words[1] = (int64) words[0] >> 63;
	}
}

void
gpucol_merge_add_row(GpucolMerge *merge, const Datum *datums, const GpucolValue *values)
{
	const GpucolGroupSpec *spec = merge->spec;
	TupleTableSlot		  *keys = merge->context->ecxt_innertuple;
	MemoryContext		   caller = MemoryContextSwitchTo(merge->context->ecxt_per_tuple_memory);

	ResetExprContext(merge->context);
	for (uint32 i = 0; i < spec->grouping.nkeys; i++)
	{
		keys->tts_values[i] = datums[i];
		keys->tts_isnull[i] = values[i].state == GPUCOL_NULL;
	}
	compute_keys(merge);
	accumulate_row(merge, values + spec->grouping.nkeys);
	put_words(merge);

	for (int i = 0; i < spec->naggregates; i++)
	{
		const GpucolAggregate *aggregate = &spec->aggregates[i];
		int					   input = (int) spec->grouping.nkeys + aggregate->argument;

		if (aggregate->argument != GPUCOL_NO_ARGUMENT && values[input].state != GPUCOL_NULL &&
			(values[input].state == GPUCOL_RECHECK || aggregate->set != GPUCOL_NO_SET))
			put(merge, i, datums[input]);
	}
	MemoryContextSwitchTo(caller);
}

static bool
same_value(GpucolMerge *merge, const TupleTableSlot *other, int column)
{
	return ApplySortComparator(merge->next->tts_values[column], merge->next->tts_isnull[column],
							   other->tts_values[column], other->tts_isnull[column],
							   &merge->comparators[column]) == 0;
}

static void
advance(GpucolMerge *merge)
{
	CHECK_FOR_INTERRUPTS();
	merge->more = tuplesort_gettupleslot(merge->sort, true, false, merge->next, NULL);
	if (merge->more)
		slot_getallattrs(merge->next);
}

static bool
group_goes_on(GpucolMerge *merge)
{
	for (int i = 0; merge->more && i < merge->nkeys; i++)
	{
		if (!same_value(merge, merge->first, i))
			return false;
	}
	return merge->more;
}

static void
merge_words(GpucolMerge *merge, Datum packed)
{
	const GpucolGrouping *grouping = &merge->spec->grouping;
	const char			 *partial = VARDATA_ANY(DatumGetPointer(packed));

	if (merge->sets_finished)
	{
		memcpy(merge->words, partial, grouping->nwords * sizeof(uint64));
		return;
	}
	for (uint32 i = 0; i < grouping->naccumulators; i++)
	{
		GpucolAccumulator accumulator = grouping->accumulators[i];
		uint64			 *words = &merge->words[accumulator.word];
		uint64			  term[2] = {0, 0};

		memcpy(term, partial + accumulator.word * sizeof(uint64),
			   accumulator.kind == GPUCOL_SUM_WIDE ? sizeof(term) : sizeof(term[0]));
		gpucol_accumulate(accumulator.kind, words, words + 1, term[0], term[1]);
	}
}

/* The values come in order, and leftovers->folded counts them. */
static void
pick_percentile(GpucolMerge *merge, const GpucolAggregate *aggregate, GpucolLeftovers *leftovers,
				double value)
{
	const GpucolSet *set = &merge->spec->grouping.sets[aggregate->set];
	uint64			*result = &merge->words[set->word];
	uint64			 seen = DatumGetUInt64(leftovers->folded);
	double			 proportion;
	uint64			 place =
		gpucol_percentile_place(set->fraction, merge->words[aggregate->words[0]], &proportion);

	if (seen == place + 1)
		value =
			gpucol_interpolate(gpucol_as_float(gpucol_integer((int64) *result)), value, proportion);
	if (seen == place || seen == place + 1)
		*result = gpucol_float(value).word;
	leftovers->folded = UInt64GetDatum(seen + 1);
}

static void
merge_value(GpucolMerge *merge, int number)
{
	const GpucolAggregate *aggregate = &merge->spec->aggregates[number];
	GpucolLeftovers		  *leftovers = &merge->leftovers[number];
	int					   column = VALUE_COLUMN(merge, number);
	Datum				   value = merge->next->tts_values[column];

	if (aggregate->set != GPUCOL_NO_SET && aggregate->counts)
	{
		if (leftovers->count > 0 && same_value(merge, merge->previous, column))
			return;
		slot_getallattrs(ExecCopySlot(merge->previous, merge->next));
	}
	if (aggregate->aggref->aggorder != NIL)
		pick_percentile(merge, aggregate, leftovers, DatumGetFloat8(value));
	else
		gpucol_fold_leftover(aggregate, leftovers, value, merge->group_memory);
}

static void
sort_rows(GpucolMerge *merge)
{
	tuplesort_performsort(merge->sort);
	merge->sorted = true;
	advance(merge);
}

bool
gpucol_merge_has_equal_keys(GpucolMerge *merge)
{
	for (sort_rows(merge); merge->more;)
	{
		slot_getallattrs(ExecCopySlot(merge->first, merge->next));
		advance(merge);
		if (group_goes_on(merge))
			return true;
	}
	tuplesort_rescan(merge->sort);
	advance(merge);
	return false;
}

bool
gpucol_merge_next(GpucolMerge *merge, Datum *values, bool *nulls)
{
	const GpucolGroupSpec *spec = merge->spec;
	MemoryContext		   caller;

	if (!merge->sorted)
		sort_rows(merge);
	if (!merge->more)
		return false;

	MemoryContextReset(merge->group_memory);
	memset(merge->words, 0, spec->grouping.nwords * sizeof(uint64));
	memset(merge->leftovers, 0, spec->naggregates * sizeof(GpucolLeftovers));
	slot_getallattrs(ExecCopySlot(merge->first, merge->next));
	caller = MemoryContextSwitchTo(merge->context->ecxt_per_tuple_memory);
	do
	{
		int tag = DatumGetInt32(merge->next->tts_values[TAG_COLUMN(merge)]);

		if (tag == WORDS_TAG)
			merge_words(merge, merge->next->tts_values[WORDS_COLUMN(merge)]);
		else
			merge_value(merge, tag);
		ResetExprContext(merge->context);
		advance(merge);
	} while (group_goes_on(merge));

	memcpy(values, merge->first->tts_values, merge->nkeys * sizeof(Datum));
	memcpy(nulls, merge->first->tts_isnull, merge->nkeys * sizeof(bool));
	for (int i = 0; i < spec->naggregates; i++)
		values[merge->nkeys + i] = gpucol_aggregate_result(
			&spec->aggregates[i], merge->words, &merge->leftovers[i], &nulls[merge->nkeys + i]);
	MemoryContextSwitchTo(caller);
	return true;
}

void
gpucol_merge_end(GpucolMerge *merge)
{
	tuplesort_end(merge->sort);
	FreeExprContext(merge->context, true);
}
