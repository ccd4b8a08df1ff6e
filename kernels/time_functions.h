/*
 * time_functions.h
 *		Row functions for dates and timestamps.
 *
 * A GPUCOL_INT4 is a date and a GPUCOL_INT8 a timestamp, whose least and
 * greatest values are the infinities.  A timestamp without time zone is
 * handled as one in a zone that is always at offset 0.
 */
#ifndef GPUCOL_TIME_FUNCTIONS_H
#define GPUCOL_TIME_FUNCTIONS_H

#include <math.h>

#include "calendar.h"
#include "op.h"

/* The option of gpucol_op_convert_time(). */
typedef enum GpucolTimeDirection
{
	GPUCOL_TO_LOCAL,
	GPUCOL_TO_UTC
} GpucolTimeDirection;

/* The option of gpucol_op_date_arithmetic(). */
typedef enum GpucolDateOperator
{
	GPUCOL_DATE_PLUS_DAYS,
	GPUCOL_DATE_MINUS_DAYS,
	GPUCOL_DATE_MINUS_DATE
} GpucolDateOperator;

/* Those below GPUCOL_FIELD_DAY are parts of a day.  Those from GPUCOL_FIELD_YEAR on never repeat. */
typedef enum GpucolTimeField
{
	GPUCOL_FIELD_MICROSECOND,
	GPUCOL_FIELD_MILLISECOND,
	GPUCOL_FIELD_SECOND,
	GPUCOL_FIELD_MINUTE,
	GPUCOL_FIELD_HOUR,
	GPUCOL_FIELD_DAY,
	GPUCOL_FIELD_WEEK,
	GPUCOL_FIELD_MONTH,
	GPUCOL_FIELD_QUARTER,
	GPUCOL_FIELD_DAY_OF_WEEK,
	GPUCOL_FIELD_ISO_DAY_OF_WEEK,
	GPUCOL_FIELD_DAY_OF_YEAR,
	GPUCOL_FIELD_OFFSET,
	GPUCOL_FIELD_OFFSET_HOUR,
	GPUCOL_FIELD_OFFSET_MINUTE,
	GPUCOL_FIELD_YEAR,
	GPUCOL_FIELD_DECADE,
	GPUCOL_FIELD_CENTURY,
	GPUCOL_FIELD_MILLENNIUM,
	GPUCOL_FIELD_ISO_YEAR,
	GPUCOL_FIELD_EPOCH,
	GPUCOL_FIELD_WHOLE_EPOCH /* of a date, which shows no fraction */
} GpucolTimeField;

typedef struct GpucolInterval
{
	int64_t time;
	int32_t days;
	int32_t months;
} GpucolInterval;

GPUCOL_ROW_FN bool
gpucol_time_is_infinite(int type, int64_t word)
{
	return type == GPUCOL_INT4 ? word == INT32_MIN || word == INT32_MAX :
								 word == INT64_MIN || word == INT64_MAX;
}

GPUCOL_ROW_FN GpucolValue
gpucol_time_if(bool known, int64_t time)
{
	return known ? gpucol_integer(time) : gpucol_no_value(GPUCOL_RECHECK);
}

/* The date or timestamp args[0], to or from the zone args[1], as a date or timestamp. */
GPUCOL_ROW_FN void
gpucol_op_convert_time(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	const GpucolZone *zone = (const GpucolZone *) args[1].data;
	bool			  from_date = gpucol_arg_type(call, 0) == GPUCOL_INT4;
	bool			  to_date = call.result_type == GPUCOL_INT4;
	int64_t			  time = args[0].word;
	bool			  known = from_date ? gpucol_day_in_range(time) : gpucol_time_in_range(time);

	if (gpucol_time_is_infinite(gpucol_arg_type(call, 0), time))
	{
		results[0] = gpucol_integer((time < 0 ? INT64_MIN : INT64_MAX) >> (to_date ? 32 : 0));
		return;
	}
	if (known)
	{
		time *= from_date ? GPUCOL_DAY : 1;
		known = call.option == GPUCOL_TO_UTC ? gpucol_local_to_utc(zone, &time) :
											   gpucol_utc_to_local(zone, &time);
	}
	results[0] = gpucol_time_if(known, to_date ? gpucol_day_of_time(time) : time);
}

/* The first of the length years that hold a year, where one such run starts with the year origin. */
GPUCOL_ROW_FN int32_t
gpucol_round_year(int32_t year, int32_t length, int32_t origin)
{
	return year - (year - origin - GPUCOL_BASE_YEAR) % length;
}

GPUCOL_ROW_FN int32_t
gpucol_truncate_day(int32_t day, int field)
{
	GpucolDate date;

	if (field == GPUCOL_FIELD_DAY)
		return day;
	if (field == GPUCOL_FIELD_WEEK)
		return day - gpucol_weekday(day);

	date = gpucol_date_of_day(day);
	switch (field)
	{
		case GPUCOL_FIELD_MONTH:
			return day - date.day + 1;
		case GPUCOL_FIELD_QUARTER:
			return gpucol_first_of_month(date.year, date.month - (date.month - 1) % 3);
		case GPUCOL_FIELD_YEAR:
			return gpucol_first_of_month(date.year, 1);
		case GPUCOL_FIELD_DECADE:
			return gpucol_first_of_month(gpucol_round_year(date.year, 10, 0), 1);
		case GPUCOL_FIELD_CENTURY:
			return gpucol_first_of_month(gpucol_round_year(date.year, 100, 1), 1);
		default:
			return gpucol_first_of_month(gpucol_round_year(date.year, 1000, 1), 1);
	}
}

/* Each unit is spelled out, so that each division is by a constant. */
GPUCOL_ROW_FN int64_t
gpucol_time_within_field(int64_t time, int field)
{
	switch (field)
	{
		case GPUCOL_FIELD_MICROSECOND:
			return 0;
		case GPUCOL_FIELD_MILLISECOND:
			return gpucol_time_within(time, 1000);
		case GPUCOL_FIELD_SECOND:
			return gpucol_time_within(time, GPUCOL_SECOND);
		case GPUCOL_FIELD_MINUTE:
			return gpucol_time_within(time, GPUCOL_MINUTE);
		default:
			return gpucol_time_within(time, GPUCOL_HOUR);
	}
}

GPUCOL_ROW_FN GpucolValue
gpucol_truncate_time(int64_t time, const GpucolZone *zone, int field)
{
	int64_t local = time;
	bool	known;

	if (!gpucol_time_in_range(time) || !gpucol_utc_to_local(zone, &local))
		return gpucol_no_value(GPUCOL_RECHECK);

	/* Below a day, the result keeps the offset that the time had. */
	if (field < GPUCOL_FIELD_DAY)
		return gpucol_integer(time - gpucol_time_within_field(local, field));

	local = gpucol_truncate_day(gpucol_day_of_time(local), field) * GPUCOL_DAY;
	known = gpucol_time_in_range(local) && gpucol_local_to_utc(zone, &local);
	return gpucol_time_if(known, local);
}

/* date_trunc() of args[0], in the zone args[1], to the field args[2]. */
GPUCOL_ROW_FN void
gpucol_op_truncate_time(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	(void) call;
	results[0] = args[0];
	if (!gpucol_time_is_infinite(GPUCOL_INT8, args[0].word))
		results[0] = gpucol_truncate_time(args[0].word, (const GpucolZone *) args[1].data,
										  (int) args[2].word);
}

/* There is no year, century or millennium 0: what comes before the first is -1. */
GPUCOL_ROW_FN int32_t
gpucol_count_years(int32_t year, int32_t length)
{
	return year > 0 ? (year + length - 1) / length : -((length - year) / length);
}

GPUCOL_ROW_FN int32_t
gpucol_field_of_day(int32_t day, int field)
{
	/* An ISO week belongs to the year that has its Thursday. */
	bool	   by_week = field == GPUCOL_FIELD_WEEK || field == GPUCOL_FIELD_ISO_YEAR;
	int32_t	   counted = by_week ? day - gpucol_weekday(day) + 3 : day;
	GpucolDate date = gpucol_date_of_day(counted);

	switch (field)
	{
		case GPUCOL_FIELD_DAY:
			return date.day;
		case GPUCOL_FIELD_WEEK:
			return (counted - gpucol_first_of_month(date.year, 1)) / 7 + 1;
		case GPUCOL_FIELD_MONTH:
			return date.month;
		case GPUCOL_FIELD_QUARTER:
			return (date.month + 2) / 3;
		case GPUCOL_FIELD_DAY_OF_WEEK:
			return (gpucol_weekday(day) + 1) % 7;
		case GPUCOL_FIELD_ISO_DAY_OF_WEEK:
			return gpucol_weekday(day) + 1;
		case GPUCOL_FIELD_DAY_OF_YEAR:
			return day - gpucol_first_of_month(date.year, 1) + 1;
		case GPUCOL_FIELD_DECADE:
			return gpucol_round_year(date.year, 10, 0) / 10;
		case GPUCOL_FIELD_CENTURY:
			return gpucol_count_years(date.year, 100);
		case GPUCOL_FIELD_MILLENNIUM:
			return gpucol_count_years(date.year, 1000);
		default:
			return gpucol_count_years(date.year, 1);
	}
}

/* Seconds, milliseconds and the epoch come in microseconds. */
GPUCOL_ROW_FN int64_t
gpucol_field_of_time(int64_t time, int64_t local, int field)
{
	switch (field)
	{
		case GPUCOL_FIELD_MICROSECOND:
		case GPUCOL_FIELD_MILLISECOND:
		case GPUCOL_FIELD_SECOND:
			return gpucol_time_within(local, GPUCOL_MINUTE);
		case GPUCOL_FIELD_MINUTE:
			return gpucol_time_within(local, GPUCOL_HOUR) / GPUCOL_MINUTE;
		case GPUCOL_FIELD_HOUR:
			return gpucol_time_within(local, GPUCOL_DAY) / GPUCOL_HOUR;
		case GPUCOL_FIELD_OFFSET:
			return (local - time) / GPUCOL_SECOND;
		case GPUCOL_FIELD_OFFSET_HOUR:
			return (local - time) / GPUCOL_HOUR;
		case GPUCOL_FIELD_OFFSET_MINUTE:
			return (local - time) / GPUCOL_MINUTE % 60;
		case GPUCOL_FIELD_EPOCH:
			return time - GPUCOL_UNIX_EPOCH;
		case GPUCOL_FIELD_WHOLE_EPOCH:
			return (time - GPUCOL_UNIX_EPOCH) / GPUCOL_SECOND;
		default:
			return gpucol_field_of_day(gpucol_day_of_time(local), field);
	}
}

/* date_part() rounds the fraction of a second before it adds the whole ones. */
GPUCOL_ROW_FN double
gpucol_field_as_float(int64_t count, int field)
{
	int64_t seconds = count / GPUCOL_SECOND;
	double	fraction = (double) (count % GPUCOL_SECOND);

	if (field == GPUCOL_FIELD_SECOND)
		return (double) seconds + fraction / 1e6;
	if (field == GPUCOL_FIELD_MILLISECOND)
		return (double) seconds * 1e3 + fraction / 1e3;
	return field == GPUCOL_FIELD_EPOCH ? (double) count / 1e6 : (double) count;
}

/* extract() or date_part() of args[0], in the zone args[1], of the field args[2]. */
GPUCOL_ROW_FN void
gpucol_op_extract_time(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	int64_t time = args[0].word;
	int64_t local = time;
	int		field = (int) args[2].word;
	int		scale = field == GPUCOL_FIELD_SECOND || field == GPUCOL_FIELD_EPOCH ? 6 :
					field == GPUCOL_FIELD_MILLISECOND							? 3 :
																				  0;

	results[0] = gpucol_no_value(GPUCOL_RECHECK);
	if (gpucol_time_is_infinite(GPUCOL_INT8, time))
	{
		if (field < GPUCOL_FIELD_YEAR)
			results[0].state = GPUCOL_NULL;
		else if (call.result_type == GPUCOL_FLOAT8)
			results[0] = gpucol_float(time < 0 ? -INFINITY : INFINITY);
	}
	else if (gpucol_time_in_range(time) &&
			 (field == GPUCOL_FIELD_EPOCH ||
			  gpucol_utc_to_local((const GpucolZone *) args[1].data, &local)))
	{
		int64_t count = gpucol_field_of_time(time, local, field);

		results[0] = call.result_type == GPUCOL_FLOAT8 ?
						 gpucol_float(gpucol_field_as_float(count, field)) :
						 gpucol_decimal(count, scale);
	}
}

/* The same day some months on, or the last of that month.  Out of range if that is. */
GPUCOL_ROW_FN int64_t
gpucol_add_months(int32_t day, int32_t months)
{
	GpucolDate date = gpucol_date_of_day(day);
	int64_t	   count = (int64_t) (date.year - GPUCOL_BASE_YEAR) * 12 + date.month - 1 + months;
	int32_t	   year = GPUCOL_BASE_YEAR + (int32_t) (count / 12);
	int32_t	   month = (int32_t) (count % 12) + 1;
	int32_t	   same;
	int32_t	   last;

	if (year <= GPUCOL_BASE_YEAR || year > GPUCOL_END_DAY / 100)
		return GPUCOL_END_DAY;
	same = gpucol_first_of_month(year, month) + date.day - 1;
	last = gpucol_first_of_month(year, month + 1) - 1;
	return same < last ? same : last;
}

/* Move a time by months or by days, keeping what the wall clock shows. */
GPUCOL_ROW_FN bool
gpucol_shift_calendar(const GpucolZone *zone, int64_t *time, int32_t count, bool in_months)
{
	int32_t day;
	int64_t moved;

	if (count == 0)
		return true;
	if (!gpucol_utc_to_local(zone, time))
		return false;
	day = gpucol_day_of_time(*time);
	moved = in_months ? gpucol_add_months(day, count) : (int64_t) day + count;
	if (!gpucol_day_in_range(moved))
		return false;
	*time = moved * GPUCOL_DAY + (*time - day * GPUCOL_DAY);
	return gpucol_local_to_utc(zone, time);
}

/* args[0], in the zone args[1], plus the GpucolInterval args[2]. */
GPUCOL_ROW_FN void
gpucol_op_add_interval(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	const GpucolZone	 *zone = (const GpucolZone *) args[1].data;
	const GpucolInterval *interval = (const GpucolInterval *) args[2].data;
	int64_t				  time = args[0].word;

	(void) call;
	if (gpucol_time_is_infinite(GPUCOL_INT8, time))
		results[0] = args[0];
	else if (gpucol_time_in_range(time) &&
			 gpucol_shift_calendar(zone, &time, interval->months, true) &&
			 gpucol_shift_calendar(zone, &time, interval->days, false) &&
			 gpucol_time_in_range((__int128) time + interval->time))
		results[0] = gpucol_integer(time + interval->time);
	else
		results[0] = gpucol_no_value(GPUCOL_RECHECK);
}

/* args[0] plus args[1] microseconds, which may stand for their negative subtracted. */
GPUCOL_ROW_FN void
gpucol_op_add_microseconds(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	__int128 sum = (__int128) args[0].word + args[1].word;

	(void) call;
	if (args[1].word == INT64_MIN)
		results[0] = gpucol_no_value(GPUCOL_RECHECK);
	else if (gpucol_time_is_infinite(GPUCOL_INT8, args[0].word))
		results[0] = args[0];
	else
		results[0] = gpucol_time_if(gpucol_time_in_range(args[0].word) && gpucol_time_in_range(sum),
									(int64_t) sum);
}

/* date_bin() of args[0], from the origin args[1], with the positive stride args[2]. */
GPUCOL_ROW_FN void
gpucol_op_bin_time(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	__int128 distance = (__int128) args[0].word - args[1].word;
	__int128 start = (__int128) args[0].word - gpucol_time_within((int64_t) distance, args[2].word);

	(void) call;
	if (gpucol_time_is_infinite(GPUCOL_INT8, args[0].word))
		results[0] = args[0];
	else
		results[0] =
			gpucol_time_if(distance == (int64_t) distance && gpucol_time_in_range(args[1].word) &&
							   gpucol_time_in_range(start),
						   (int64_t) start);
}

GPUCOL_ROW_FN void
gpucol_op_date_arithmetic(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	int64_t days = call.option == GPUCOL_DATE_PLUS_DAYS ? args[0].word + args[1].word :
														  args[0].word - args[1].word;

	if (call.option == GPUCOL_DATE_MINUS_DATE)
		results[0] = gpucol_time_if(
			gpucol_day_in_range(args[0].word) && gpucol_day_in_range(args[1].word), days);
	else if (gpucol_time_is_infinite(GPUCOL_INT4, args[0].word))
		results[0] = args[0];
	else
		results[0] = gpucol_time_if(gpucol_day_in_range(days), days);
}

/* to_timestamp() of seconds since 1970. */
GPUCOL_ROW_FN void
gpucol_op_time_from_epoch(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	double time = rint((gpucol_as_float(args[0]) + (double) GPUCOL_UNIX_EPOCH / 1e6) * 1e6);
	bool   known = fabs(time) < 0x1p63 && gpucol_time_in_range((int64_t) time);

	(void) call;
	results[0] = gpucol_time_if(known, known ? (int64_t) time : 0);
}

#endif
