/*
 * ops_aggregate.h
 *		Table entries that lead into and out of a group's accumulators.
 */
#ifndef GPUCOL_OPS_AGGREGATE_H
#define GPUCOL_OPS_AGGREGATE_H

#include "accumulator.h"
#include "op.h"

/* What an aggregate will do with its argument, which limits the values that it can take. */
typedef enum GpucolUse
{
	GPUCOL_USE_ANY,
	GPUCOL_USE_SUM,
	GPUCOL_USE_ORDER
} GpucolUse;

GPUCOL_ROW_FN bool
gpucol_can_use(int use, int type, GpucolValue value)
{
	return use == GPUCOL_USE_SUM ? gpucol_can_sum(type, value) :
								   use == GPUCOL_USE_ANY || gpucol_can_order(type, value);
}

/* (value); the option is a GpucolUse */
GPUCOL_ROW_FN void
gpucol_op_usable(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = args[0];
	if (!gpucol_can_use((int) call.option, call.result_type, args[0]))
		results[0].state = GPUCOL_RECHECK;
}

/* How a group's words make an aggregate's result.  The first word counts the values. */
typedef enum GpucolOutcome
{
	GPUCOL_OUTCOME_WORD,		/* (count, word) */
	GPUCOL_OUTCOME_WIDE_SUM,	/* (count, low, high) */
	GPUCOL_OUTCOME_CHECKSUM,	/* the same, but the count is ignored */
	GPUCOL_OUTCOME_FLOAT_SUM,	/* (count, sum, values that are not -0) */
	GPUCOL_OUTCOME_FLOAT_MEAN,	/* (count, sum) */
	GPUCOL_OUTCOME_DECIMAL_SUM, /* (count, three wide sums of limbs, scale) */
	GPUCOL_OUTCOME_GREATEST,	/* (count, order) */
	GPUCOL_OUTCOME_LEAST		/* (count, reverse order) */
} GpucolOutcome;

#define GPUCOL_OUTCOME_WORDS 8

GPUCOL_ROW_FN __int128
gpucol_sum_at(const GpucolValue *words, int low)
{
	return gpucol_wide_sum((uint64_t) words[low].word, (uint64_t) words[low + 1].word);
}

GPUCOL_ROW_FN GpucolValue
gpucol_join_limbs(const GpucolValue *words)
{
	int				scale = (int) words[7].word;
	__int128		whole = gpucol_sum_at(words, 1);
	__int128		fraction = gpucol_sum_at(words, 3);
	GpucolMagnitude places = gpucol_magnitude(fraction);

	if (scale > GPUCOL_LIMB_DIGITS || !gpucol_append_zeros(&whole, scale))
		return gpucol_no_value(GPUCOL_RECHECK);
	places = gpucol_divide_wide(&places,
								(GpucolMagnitude) gpucol_power_of_ten(GPUCOL_LIMB_DIGITS - scale));
	return gpucol_decimal_checked(whole + gpucol_with_sign(places, fraction < 0), scale);
}

/* GPUCOL_RECHECK only for a sum that is too long for a decimal. */
GPUCOL_ROW_FN GpucolValue
gpucol_outcome(int outcome, int type, const GpucolValue *words)
{
	double sum = gpucol_as_float(words[1]);

	if (words[0].word == 0 && outcome != GPUCOL_OUTCOME_CHECKSUM)
		return gpucol_no_value(GPUCOL_NULL);
	switch (outcome)
	{
		case GPUCOL_OUTCOME_WIDE_SUM:
		case GPUCOL_OUTCOME_CHECKSUM:
			return gpucol_decimal_checked(gpucol_sum_at(words, 1), 0);
		case GPUCOL_OUTCOME_FLOAT_SUM:
			return gpucol_float(words[2].word == 0 ? -0.0 : sum);
		case GPUCOL_OUTCOME_FLOAT_MEAN:
			return gpucol_float(sum / (double) words[0].word);
		case GPUCOL_OUTCOME_DECIMAL_SUM:
			return gpucol_join_limbs(words);
		case GPUCOL_OUTCOME_GREATEST:
			return gpucol_decode_order(type, (uint64_t) words[1].word);
		case GPUCOL_OUTCOME_LEAST:
			return gpucol_decode_order(type, ~(uint64_t) words[1].word);
		default:
			return words[1];
	}
}

/* (words); the option is a GpucolOutcome */
GPUCOL_ROW_FN void
gpucol_op_outcome(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_outcome((int) call.option, call.result_type, args);
}

#define GPUCOL_AGGREGATE_OPS(OP) \
	OP(USABLE, MAP, gpucol_op_usable, 1, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 2) \
	OP(OUTCOME, MAP, gpucol_op_outcome, GPUCOL_OUTCOME_WORDS, 1, 0, 0, 20)

#endif
