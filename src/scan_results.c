/*
 * scan_results.c
 *		An aggregate's result, from its words and the values that they leave out.
 *
 * Those values go through PostgreSQL's own functions, which raise on overflow.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "datum.h"
#include "scan_aggregates.h"

/* avg's state for floats: the count, the sum, and the sum of squared deviations. */
static Datum
float_mean_state(double count, double sum)
{
	Datum parts[] = {Float8GetDatum(count), Float8GetDatum(sum), Float8GetDatum(0)};

	return PointerGetDatum(construct_array(parts, lengthof(parts), FLOAT8OID, sizeof(float8),
										   FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

static Datum
fold(const GpucolAggregate *aggregate, Datum so_far, Datum next)
{
	return OidFunctionCall2Coll(aggregate->fold, aggregate->aggref->inputcollid, so_far, next);
}

void
gpucol_fold_leftover(const GpucolAggregate *aggregate, GpucolLeftovers *leftovers, Datum value,
					 MemoryContext memory)
{
	bool  first = leftovers->count++ == 0;
	bool  is_state = aggregate->outcome == GPUCOL_OUTCOME_FLOAT_MEAN;
	Datum old = leftovers->folded;

	if (aggregate->counts)
		return;
	if (is_state || !first)
		value = fold(aggregate, first ? float_mean_state(0, 0) : old, value);
	if ((is_state || !get_typbyval(aggregate->argument_type)) && (first || value != old))
	{
		MemoryContext caller = MemoryContextSwitchTo(memory);

		value = datumCopy(value, false, -1);
		MemoryContextSwitchTo(caller);
		if (!first)
			pfree(DatumGetPointer(old));
	}
	leftovers->folded = value;
}

static Datum
add_numerics(Datum a, Datum b)
{
	return DirectFunctionCall2(numeric_add, a, b);
}

static Datum
long_sum(GpucolOutcome outcome, const GpucolValue *words)
{
	Datum sum = gpucol_make_numeric(gpucol_sum_at(words, 1), 0);

	if (outcome != GPUCOL_OUTCOME_DECIMAL_SUM)
		return sum;
	sum = add_numerics(sum, gpucol_make_numeric(gpucol_sum_at(words, 3), GPUCOL_LIMB_DIGITS));
	sum = add_numerics(sum, gpucol_make_numeric(gpucol_sum_at(words, 5), 2 * GPUCOL_LIMB_DIGITS));
	return DirectFunctionCall2(numeric_round, sum, Int32GetDatum((int32) words[7].word));
}

Datum
gpucol_aggregate_result(const GpucolAggregate *aggregate, const uint64 *all_words,
						const GpucolLeftovers *leftovers, bool *isnull)
{
	Oid			result_type = aggregate->aggref->aggtype;
	GpucolValue words[GPUCOL_OUTCOME_WORDS];
	GpucolType	type;
	GpucolValue value;
	Datum		result = leftovers->folded;
	int64		count = (int64) all_words[aggregate->words[0]] + leftovers->count;

	*isnull = count == 0 && !aggregate->counts && aggregate->outcome != GPUCOL_OUTCOME_CHECKSUM;
	if (aggregate->counts || *isnull)
		return Int64GetDatum(count);

	/* Sums of integers are the commonest, and decoding all words takes longer than the rest of a group's return. */
	if (aggregate->outcome == GPUCOL_OUTCOME_WORD && result_type == INT8OID &&
		leftovers->count == 0)
		return Int64GetDatum((int64) all_words[aggregate->words[1]]);

	for (int i = 0; i < GPUCOL_OUTCOME_WORDS; i++)
		words[i] = gpucol_integer((int64) all_words[aggregate->words[i]]);
	if (leftovers->count > 0 && aggregate->outcome == GPUCOL_OUTCOME_FLOAT_MEAN)
		return DirectFunctionCall1(
			float8_avg, DirectFunctionCall2(
							float8_combine, leftovers->folded,
							float_mean_state((double) words[0].word, gpucol_as_float(words[1]))));

	(void) gpucol_type_of(result_type, &type);
	value = gpucol_outcome(aggregate->outcome, type, words);
	if (value.state != GPUCOL_NULL)
	{
		result = value.state == GPUCOL_VALID ? gpucol_to_datum(result_type, &value) :
											   long_sum(aggregate->outcome, words);
		if (leftovers->count > 0)
			result = fold(aggregate, result, leftovers->folded);
	}
	if (aggregate->mean && result_type == NUMERICOID)
		return DirectFunctionCall2(numeric_div, result, NumericGetDatum(int64_to_numeric(count)));
	return result;
}
