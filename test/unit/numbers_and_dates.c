/*
 * numbers_and_dates.c
 *		Decimals and the calendar against the C library, on many random values.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "calendar.h"
#include "cast.h"
#include "random.h"

#define TRIALS 100000

static GpucolMagnitude
random_magnitude(void)
{
	GpucolMagnitude bits = (GpucolMagnitude) random_word() << 64 | random_word();

	/* Runs of ones and zeros are where an estimate is most nearly wrong. */
	if (random_below(4) == 0)
		bits = ~(GpucolMagnitude) 0 << random_below(128);
	return bits >> random_below(128);
}

static char *
decimal_text(GpucolValue value, char *text)
{
	text[gpucol_format_decimal(gpucol_decimal_mantissa(value), gpucol_decimal_scale(value),
							   (uint8_t *) text)] = '\0';
	return text;
}

static bool
divides_exactly(void)
{
	GpucolMagnitude dividend = random_magnitude();
	GpucolMagnitude divisor = random_magnitude() | 1 << random_below(4);
	GpucolMagnitude rest = dividend;

	return gpucol_divide_wide(&rest, divisor) == dividend / divisor && rest == dividend % divisor;
}

static bool
finds_nearest_float(void)
{
	GpucolMagnitude magnitude =
		random_magnitude() % (GpucolMagnitude) gpucol_power_of_ten(GPUCOL_DECIMAL_DIGITS);
	GpucolValue value = gpucol_decimal(gpucol_with_sign(magnitude, random_below(2)),
									   (int) random_below(GPUCOL_DECIMAL_DIGITS + 1));
	GpucolValue single = gpucol_decimal_to_float(value, GPUCOL_FLOAT4);
	char		text[GPUCOL_NUMBER_TEXT_SIZE + 1];

	return gpucol_decimal_to_double(value) == strtod(decimal_text(value, text), NULL) &&
		   (single.state == GPUCOL_RECHECK || gpucol_as_float(single) == strtof(text, NULL));
}

/* Numbers of 15 digits differ as doubles if they differ at all. */
static bool
rounds_like_printf(void)
{
	uint64_t	significand = (random_word() | UINT64_C(1) << 63) >> 11 & UINT64_MAX
																			  << random_below(53);
	double		number = ldexp((double) significand, (int) random_below(160) - 104);
	GpucolCall	call = {.arg_types = GPUCOL_FLOAT8};
	GpucolValue arg = gpucol_float(number);
	GpucolValue result;
	char		expected[32];
	char		text[GPUCOL_NUMBER_TEXT_SIZE + 1];

	gpucol_op_float_to_decimal(call, &arg, &result);
	snprintf(expected, sizeof(expected), "%.15g", number);
	return result.state == GPUCOL_VALID &&
		   strtod(decimal_text(result, text), NULL) == strtod(expected, NULL);
}

/* A damaged page must not lead a kernel past the value, or to a decimal out of range. */
static bool
survives_damaged_numeric(void)
{
	uint32_t	len = random_below(30);
	uint8_t	   *bytes = malloc(len + 1);
	GpucolValue value;

	for (uint32_t i = 0; i <= len; i++)
		bytes[i] = (uint8_t) random_below(random_below(2) ? 8 : 256);
	value = gpucol_decimal_from_numeric(bytes + 1, len);
	free(bytes);
	return gpucol_decimal_checked(gpucol_decimal_mantissa(value), gpucol_decimal_scale(value))
			   .state == GPUCOL_VALID;
}

static bool
knows_the_date(void)
{
	int32_t	   day = GPUCOL_FIRST_DAY + (int32_t) random_below(GPUCOL_END_DAY - GPUCOL_FIRST_DAY);
	time_t	   seconds = (day * GPUCOL_DAY - GPUCOL_UNIX_EPOCH) / GPUCOL_SECOND;
	GpucolDate date = gpucol_date_of_day(day);
	struct tm  expected;

	gmtime_r(&seconds, &expected);
	return date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
		   date.day == expected.tm_mday && gpucol_weekday(day) == (expected.tm_wday + 6) % 7 &&
		   gpucol_first_of_month(date.year, date.month) == day - date.day + 1;
}

int
main(void)
{
	static const struct
	{
		const char *name;
		bool (*holds)(void);
	} properties[] = {
		{"128-bit division", divides_exactly},
		{"decimal to float", finds_nearest_float},
		{"float to decimal", rounds_like_printf},
		{"damaged numerics", survives_damaged_numeric},
		{"calendar", knows_the_date},
	};

	printf("1..%zu\n", COUNT_OF(properties));
	for (size_t i = 0; i < COUNT_OF(properties); i++)
	{
		int trial = 0;

		while (trial < TRIALS && properties[i].holds())
			trial++;
		printf("%s %zu - %s\n", trial == TRIALS ? "ok" : "not ok", i + 1, properties[i].name);
	}
	return 0;
}
