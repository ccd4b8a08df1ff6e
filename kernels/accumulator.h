/*
 * accumulator.h
 *		From values to the words that accumulate them, and back.
 */
#ifndef GPUCOL_ACCUMULATOR_H
#define GPUCOL_ACCUMULATOR_H

#include <math.h>

#include "atomic.h"
#include "compare.h"
#include "decimal.h"
#include "grouping.h"

#define GPUCOL_SIGN_BIT ((uint64_t) 1 << 63)
#define GPUCOL_QUIET_NAN ((int64_t) 0x7FF8000000000000)

/* A decimal is summed as a whole part and two fractions, each of this many digits. */
#define GPUCOL_LIMB_DIGITS 18

/* A decimal is ordered as millionths, with its scale in the last three bits. */
#define GPUCOL_ORDERED_PLACES 6
#define GPUCOL_ORDERED_SCALE_BITS 3

/* No count of floats below this overflows a sum of squares, or a float4's sum. */
#define GPUCOL_TAME_FLOAT8 1e130
#define GPUCOL_TAME_FLOAT4 1e25

/* The same value in the form that equal values share. */
GPUCOL_ROW_FN GpucolValue
gpucol_canonical(int type, GpucolValue value)
{
	if (gpucol_is_float(type))
	{
		double number = gpucol_as_float(value);

		value.word = isnan(number) ? GPUCOL_QUIET_NAN : number == 0 ? 0 : value.word;
	}
	return type == GPUCOL_DECIMAL ? gpucol_decimal_strip_zeros(value) : value;
}

/* Whether a value may be summed here.  Others are PostgreSQL's, which knows when to raise. */
GPUCOL_ROW_FN bool
gpucol_can_sum(int type, GpucolValue value)
{
	if (gpucol_is_float(type))
	{
		double size = gpucol_as_float(gpucol_integer(value.word & INT64_MAX));

		/* NaN and infinity add up the same in any order. */
		return !(size > (type == GPUCOL_FLOAT4 ? GPUCOL_TAME_FLOAT4 : GPUCOL_TAME_FLOAT8) &&
				 isfinite(size));
	}
	return type != GPUCOL_DECIMAL ||
		   gpucol_count_digits(gpucol_magnitude(gpucol_decimal_mantissa(value))) -
				   gpucol_decimal_scale(value) <=
			   GPUCOL_LIMB_DIGITS;
}

/* Whether gpucol_encode_order() can take a value. */
GPUCOL_ROW_FN bool
gpucol_can_order(int type, GpucolValue value)
{
	int scale = gpucol_decimal_scale(value);

	return type != GPUCOL_DECIMAL ||
		   (scale <= GPUCOL_ORDERED_PLACES &&
			gpucol_count_digits(gpucol_magnitude(gpucol_decimal_mantissa(value))) - scale <=
				GPUCOL_LIMB_DIGITS - GPUCOL_ORDERED_PLACES);
}

/* An unsigned word that sorts as the value does, with NaN last. */
GPUCOL_ROW_FN uint64_t
gpucol_encode_order(int type, GpucolValue value)
{
	uint64_t word = (uint64_t) value.word;

	if (gpucol_is_float(type))
	{
		if (isnan(gpucol_as_float(value)))
			word = GPUCOL_QUIET_NAN;
		return (word & GPUCOL_SIGN_BIT) != 0 ? ~word : word | GPUCOL_SIGN_BIT;
	}
	if (type == GPUCOL_DECIMAL)
	{
		int scale = gpucol_decimal_scale(value);

		word *= (uint64_t) gpucol_power_of_ten(GPUCOL_ORDERED_PLACES - scale);
		word = word << GPUCOL_ORDERED_SCALE_BITS | (uint64_t) scale;
	}
	return word ^ GPUCOL_SIGN_BIT;
}

GPUCOL_ROW_FN GpucolValue
gpucol_decode_order(int type, uint64_t order)
{
	int64_t word = (int64_t) (order ^ GPUCOL_SIGN_BIT);

	if (gpucol_is_float(type) && (order & GPUCOL_SIGN_BIT) == 0)
		word = (int64_t) ~order;
	if (type == GPUCOL_DECIMAL)
	{
		int scale = (int) (word & ((1 << GPUCOL_ORDERED_SCALE_BITS) - 1));

		return gpucol_decimal((word >> GPUCOL_ORDERED_SCALE_BITS) /
								  (int64_t) gpucol_power_of_ten(GPUCOL_ORDERED_PLACES - scale),
							  scale);
	}
	return gpucol_integer(word);
}

GPUCOL_ROW_FN int64_t
gpucol_decimal_limb(int term, GpucolValue value)
{
	__int128		mantissa = gpucol_decimal_mantissa(value);
	GpucolMagnitude rest = gpucol_magnitude(mantissa);
	int				scale = gpucol_decimal_scale(value);
	GpucolMagnitude limb;

	if (scale <= (term - GPUCOL_TERM_WHOLE_PART - 1) * GPUCOL_LIMB_DIGITS)
		return 0;
	limb =
		scale == 0 ? rest : gpucol_divide_wide(&rest, (GpucolMagnitude) gpucol_power_of_ten(scale));
	if (term != GPUCOL_TERM_WHOLE_PART && scale <= GPUCOL_LIMB_DIGITS)
		limb = rest * (GpucolMagnitude) gpucol_power_of_ten(GPUCOL_LIMB_DIGITS - scale);
	else if (term != GPUCOL_TERM_WHOLE_PART)
	{
		limb = gpucol_divide_wide(
			&rest, (GpucolMagnitude) gpucol_power_of_ten(scale - GPUCOL_LIMB_DIGITS));
		if (term == GPUCOL_TERM_FINE_FRACTION)
			limb = rest * (GpucolMagnitude) gpucol_power_of_ten(2 * GPUCOL_LIMB_DIGITS - scale);
	}
	return (int64_t) gpucol_with_sign(limb, mantissa < 0);
}

/* A term of zero changes no accumulator. */
GPUCOL_ROW_FN uint64_t
gpucol_term(int term, int type, GpucolValue value)
{
	switch (term)
	{
		case GPUCOL_TERM_ONE:
			return 1;
		case GPUCOL_TERM_WORD:
			return (uint64_t) value.word;
		case GPUCOL_TERM_ORDER:
			return gpucol_encode_order(type, value);
		case GPUCOL_TERM_REVERSE_ORDER:
			return ~gpucol_encode_order(type, value);
		case GPUCOL_TERM_NOT_MINUS_ZERO:
			return (uint64_t) value.word != GPUCOL_SIGN_BIT;
		case GPUCOL_TERM_SCALE:
			return (uint64_t) gpucol_decimal_scale(value);
		default:
			return (uint64_t) gpucol_decimal_limb(term, value);
	}
}

/* Take in a term, or another accumulator of the same kind.  Only GPUCOL_SUM_WIDE has high words. */
GPUCOL_ROW_FN void
gpucol_accumulate(int kind, uint64_t *low, uint64_t *high, uint64_t term, uint64_t term_high)
{
	if (kind == GPUCOL_MAXIMUM)
		gpucol_atomic_max(low, term);
	else if (kind == GPUCOL_SUM_FLOAT)
		gpucol_atomic_add_float(low, gpucol_as_float(gpucol_integer((int64_t) term)));
	else if (kind == GPUCOL_SUM)
		gpucol_atomic_add(low, term);
	else
	{
		term_high += gpucol_atomic_add(low, term) + term < term;
		if (term_high != 0)
			gpucol_atomic_add(high, term_high);
	}
}

GPUCOL_ROW_FN __int128
gpucol_wide_sum(uint64_t low, uint64_t high)
{
	return (__int128) ((GpucolMagnitude) high << 64 | low);
}

/* percentile_cont lies *proportion of the way from the value at the returned place, from 0, to the next. */
GPUCOL_ROW_FN uint64_t
gpucol_percentile_place(double fraction, uint64_t count, double *proportion)
{
	double place = fraction * (double) (count - 1);

	*proportion = place - (double) (uint64_t) place;
	return (uint64_t) place;
}

GPUCOL_ROW_FN double
gpucol_interpolate(double low, double high, double proportion)
{
	return proportion == 0 ? low : low + proportion * (high - low);
}

#endif
