/*
 * compile_time.c
 *		Compile functions of dates and timestamps.
 *
 * Fields, zones and intervals become constants, so each must be the same for
 * every row.  Only the factor of an interval may vary.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "compile_internal.h"
#include "time_zone.h"

/* What a field can be used for, besides extracting it from a timestamptz. */
#define TRUNCATES 0x1
#define OF_DATE 0x2
#define OF_TIMESTAMP 0x4

static const struct
{
	int				token;
	GpucolTimeField field;
	int				uses;
} fields[] = {
	{DTK_MICROSEC, GPUCOL_FIELD_MICROSECOND, TRUNCATES | OF_TIMESTAMP},
	{DTK_MILLISEC, GPUCOL_FIELD_MILLISECOND, TRUNCATES | OF_TIMESTAMP},
	{DTK_SECOND, GPUCOL_FIELD_SECOND, TRUNCATES | OF_TIMESTAMP},
	{DTK_MINUTE, GPUCOL_FIELD_MINUTE, TRUNCATES | OF_TIMESTAMP},
	{DTK_HOUR, GPUCOL_FIELD_HOUR, TRUNCATES | OF_TIMESTAMP},
	{DTK_DAY, GPUCOL_FIELD_DAY, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_WEEK, GPUCOL_FIELD_WEEK, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_MONTH, GPUCOL_FIELD_MONTH, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_QUARTER, GPUCOL_FIELD_QUARTER, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_YEAR, GPUCOL_FIELD_YEAR, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_DECADE, GPUCOL_FIELD_DECADE, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_CENTURY, GPUCOL_FIELD_CENTURY, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_MILLENNIUM, GPUCOL_FIELD_MILLENNIUM, TRUNCATES | OF_TIMESTAMP | OF_DATE},
	{DTK_DOW, GPUCOL_FIELD_DAY_OF_WEEK, OF_TIMESTAMP | OF_DATE},
	{DTK_ISODOW, GPUCOL_FIELD_ISO_DAY_OF_WEEK, OF_TIMESTAMP | OF_DATE},
	{DTK_DOY, GPUCOL_FIELD_DAY_OF_YEAR, OF_TIMESTAMP | OF_DATE},
	{DTK_ISOYEAR, GPUCOL_FIELD_ISO_YEAR, OF_TIMESTAMP | OF_DATE},
	{DTK_EPOCH, GPUCOL_FIELD_EPOCH, OF_TIMESTAMP | OF_DATE},
	{DTK_TZ, GPUCOL_FIELD_OFFSET, 0},
	{DTK_TZ_HOUR, GPUCOL_FIELD_OFFSET_HOUR, 0},
	{DTK_TZ_MINUTE, GPUCOL_FIELD_OFFSET_MINUTE, 0},
};

static char *
fold_name(const char *name)
{
	return downcase_truncate_identifier(name, (int) strlen(name), false);
}

/* The variant is the use that the field must have. */
static const char *
translate_field(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	char *name = fold_name(TextDatumGetCString(datum));
	int	  token;
	int	  kind = DecodeUnits(0, name, &token);

	if (kind == UNKNOWN_FIELD && call->variant != TRUNCATES)
		kind = DecodeSpecial(0, name, &token);

	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (fields[i].token == token && kind == (token == DTK_EPOCH ? RESERV : UNITS) &&
			(fields[i].uses & call->variant) == call->variant)
		{
			*value = gpucol_integer(token == DTK_EPOCH && call->variant == OF_DATE ?
										GPUCOL_FIELD_WHOLE_EPOCH :
										fields[i].field);
			return NULL;
		}
	}
	return "this field of a date or time is not supported";
}

/* As in PostgreSQL, an abbreviation comes before a zone of the same name. */
static const char *
translate_zone(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	char   name[TZ_STRLEN_MAX + 1];
	int	   offset;
	pg_tz *zone;
	int	   kind;

	text_to_cstring_buffer(DatumGetTextPP(datum), name, sizeof(name));
	kind = gpucol_decode_zone_abbreviation(fold_name(name), &offset, &zone);
	if (kind == TZ || kind == DTZ)
	{
		*value = gpucol_fixed_zone(offset);
		return NULL;
	}
	if (kind == DYNTZ)
		return "a time zone abbreviation whose offset has changed over time is not supported";

	zone = pg_tzset(name);
	if (zone == NULL || !pg_tz_acceptable(zone))
		return "the time zone is unknown, or counts leap seconds";
	*value = gpucol_zone_table(zone);
	return NULL;
}

/* The variant says whether the interval is subtracted. */
static const char *
translate_interval(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	const Interval *given = DatumGetIntervalP(datum);
	GpucolInterval *interval = palloc(sizeof(GpucolInterval));
	int				sign = call->variant == GPUCOL_SUBTRACT ? -1 : 1;

	if (INTERVAL_NOT_FINITE(given))
		return "an infinite interval is not supported";
	if (pg_mul_s64_overflow(given->time, sign, &interval->time) ||
		pg_mul_s32_overflow(given->day, sign, &interval->days) ||
		pg_mul_s32_overflow(given->month, sign, &interval->months))
		return "the interval is out of range";
	*value = gpucol_bytes((const uint8 *) interval, sizeof(GpucolInterval));
	return NULL;
}

static const char *
translate_stride(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	const Interval *stride = DatumGetIntervalP(datum);
	int64			length;

	if (stride->month != 0 || pg_mul_s64_overflow(stride->day, USECS_PER_DAY, &length) ||
		pg_add_s64_overflow(length, stride->time, &length) || length <= 0)
		return "the stride of date_bin must be positive and have no months";
	*value = gpucol_integer(length);
	return NULL;
}

/* The zone in which values of a type show their fields. */
static int
zone_of_type(GpucolCompiler *compiler, Oid typid)
{
	return gpucol_add_constant(compiler->builder, GPUCOL_BYTES,
							   typid == TIMESTAMPTZOID ? gpucol_zone_table(session_timezone) :
														 gpucol_fixed_zone(0));
}

int
gpucol_arg_as_timestamp(GpucolCompiler *compiler, GpucolInvocation *call, int position, Oid typid)
{
	Expr *arg = list_nth(call->args, position);
	Oid	  from = gpucol_expr_typid(arg);
	Oid	  cast = typid == TIMESTAMPOID ? F_TIMESTAMP_DATE :
				 from == DATEOID	   ? F_TIMESTAMPTZ_DATE :
										 F_TIMESTAMPTZ_TIMESTAMP;

	if (from == typid)
		return gpucol_arg(compiler, call, position);
	if (gpucol_is_invariant(arg))
		return gpucol_compile_invariant(compiler,
										(Expr *) makeFuncExpr(cast, typid, list_make1(arg),
															  InvalidOid, InvalidOid,
															  COERCE_IMPLICIT_CAST),
										GPUCOL_INT8);
	return gpucol_emit(compiler, CONVERT_TIME, GPUCOL_INT8, GPUCOL_TO_UTC,
					   gpucol_arg(compiler, call, position), zone_of_type(compiler, typid));
}

/* A date is taken as its midnight. */
static int
time_arg(GpucolCompiler *compiler, GpucolInvocation *call, int position)
{
	Oid typid = gpucol_arg_typid(call, position);

	return gpucol_arg_as_timestamp(compiler, call, position,
								   typid == DATEOID ? TIMESTAMPOID : typid);
}

static int
compile_cast(GpucolCompiler *compiler, GpucolInvocation *call)
{
	Oid from = gpucol_arg_typid(call, 0);

	return gpucol_emit(
		compiler, CONVERT_TIME, call->type, call->variant, gpucol_arg(compiler, call, 0),
		zone_of_type(compiler,
					 call->variant == GPUCOL_TO_LOCAL ? from : gpucol_expr_typid(call->expr)));
}

static int
compile_at_time_zone(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return gpucol_emit(compiler, CONVERT_TIME, call->type, call->variant,
					   gpucol_arg(compiler, call, 1),
					   gpucol_translated_arg(compiler, call, 0, GPUCOL_BYTES, translate_zone));
}

/* date_trunc(), extract() and date_part(). */
static int
compile_field_function(GpucolCompiler *compiler, GpucolInvocation *call)
{
	int field = gpucol_translated_arg(compiler, call, 0, GPUCOL_INT4, translate_field);
	int time = time_arg(compiler, call, 1);
	int zone = list_length(call->args) > 2 ?
				   gpucol_translated_arg(compiler, call, 2, GPUCOL_BYTES, translate_zone) :
				   zone_of_type(compiler, gpucol_arg_typid(call, 1));

	return gpucol_add_call(compiler->builder,
						   call->variant == TRUNCATES ? GPUCOL_OP_TRUNCATE_TIME :
														GPUCOL_OP_EXTRACT_TIME,
						   call->type, 0, time, zone, field);
}

/*
 * A constant interval times a number, in microseconds.  The variant says which
 * argument is the interval.  Fractions of days and months would cascade.
 */
static int
compile_multiple(GpucolCompiler *compiler, GpucolInvocation *call, int sign)
{
	const Const	   *given = list_nth(call->args, call->variant);
	const Interval *unit =
		IsA(given, Const) && !given->constisnull ? DatumGetIntervalP(given->constvalue) : NULL;
	int product;

	if (unit == NULL || unit->month != 0 || unit->day != 0)
		return gpucol_refuse(compiler, call->expr,
							 "a multiplied interval must be a constant without days or months");
	product = gpucol_emit(compiler, FLOAT_ARITHMETIC, GPUCOL_FLOAT8, GPUCOL_MULTIPLY,
						  gpucol_arg(compiler, call, 1 - call->variant),
						  gpucol_add_constant(compiler->builder, GPUCOL_FLOAT8,
											  gpucol_float(sign * (double) unit->time)));
	return gpucol_emit(compiler, CAST_WORD, GPUCOL_INT8, 0, product);
}

static int
compile_add_multiple(GpucolCompiler *compiler, GpucolInvocation *call, OpExpr *product)
{
	GpucolInvocation multiple;

	if (!gpucol_begin_call(compiler, &multiple, (Expr *) product, product->opfuncid, product->args,
						   InvalidOid))
		return GPUCOL_NO_COLUMN;
	return gpucol_emit(
		compiler, ADD_MICROSECONDS, call->type, 0, time_arg(compiler, call, 0),
		compile_multiple(compiler, &multiple, call->variant == GPUCOL_SUBTRACT ? -1 : 1));
}

static bool
is_varying_multiple(Expr *interval)
{
	if (!IsA(interval, OpExpr) || gpucol_is_invariant(interval))
		return false;
	set_opfuncid((OpExpr *) interval);
	return ((OpExpr *) interval)->opfuncid == F_INTERVAL_MUL ||
		   ((OpExpr *) interval)->opfuncid == F_MUL_D_INTERVAL;
}

static int
compile_add_interval(GpucolCompiler *compiler, GpucolInvocation *call)
{
	if (is_varying_multiple(lsecond(call->args)))
		return compile_add_multiple(compiler, call, lsecond(call->args));
	return gpucol_emit(compiler, ADD_INTERVAL, call->type, 0, time_arg(compiler, call, 0),
					   zone_of_type(compiler, gpucol_arg_typid(call, 0)),
					   gpucol_translated_arg(compiler, call, 1, GPUCOL_BYTES, translate_interval));
}

static int
compile_date_bin(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return gpucol_emit(compiler, BIN_TIME, call->type, 0, gpucol_arg(compiler, call, 1),
					   gpucol_arg(compiler, call, 2),
					   gpucol_translated_arg(compiler, call, 0, GPUCOL_INT8, translate_stride));
}

const GpucolBuiltin gpucol_time_builtins[] = {
	{F_DATE_TIMESTAMP, compile_cast, GPUCOL_TO_LOCAL},
	{F_DATE_TIMESTAMPTZ, compile_cast, GPUCOL_TO_LOCAL},
	{F_TIMESTAMP_TIMESTAMPTZ, compile_cast, GPUCOL_TO_LOCAL},
	{F_TIMESTAMP_DATE, compile_cast, GPUCOL_TO_UTC},
	{F_TIMESTAMPTZ_DATE, compile_cast, GPUCOL_TO_UTC},
	{F_TIMESTAMPTZ_TIMESTAMP, compile_cast, GPUCOL_TO_UTC},
	{F_TIMEZONE_TEXT_TIMESTAMPTZ, compile_at_time_zone, GPUCOL_TO_LOCAL},
	{F_TIMEZONE_TEXT_TIMESTAMP, compile_at_time_zone, GPUCOL_TO_UTC},
	{F_DATE_TRUNC_TEXT_TIMESTAMP, compile_field_function, TRUNCATES},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, compile_field_function, TRUNCATES},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, compile_field_function, TRUNCATES},
	{F_EXTRACT_TEXT_DATE, compile_field_function, OF_DATE},
	{F_EXTRACT_TEXT_TIMESTAMP, compile_field_function, OF_TIMESTAMP},
	{F_EXTRACT_TEXT_TIMESTAMPTZ, compile_field_function, 0},
	{F_DATE_PART_TEXT_DATE, compile_field_function, OF_TIMESTAMP},
	{F_DATE_PART_TEXT_TIMESTAMP, compile_field_function, OF_TIMESTAMP},
	{F_DATE_PART_TEXT_TIMESTAMPTZ, compile_field_function, 0},
	{F_DATE_PL_INTERVAL, compile_add_interval, GPUCOL_ADD},
	{F_DATE_MI_INTERVAL, compile_add_interval, GPUCOL_SUBTRACT},
	{F_TIMESTAMP_PL_INTERVAL, compile_add_interval, GPUCOL_ADD},
	{F_TIMESTAMP_MI_INTERVAL, compile_add_interval, GPUCOL_SUBTRACT},
	{F_TIMESTAMPTZ_PL_INTERVAL, compile_add_interval, GPUCOL_ADD},
	{F_TIMESTAMPTZ_MI_INTERVAL, compile_add_interval, GPUCOL_SUBTRACT},
	{F_INTERVAL_MUL, NULL, 0}, /* only within the above, as no column holds intervals */
	{F_MUL_D_INTERVAL, NULL, 1},
	{F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, compile_date_bin},
	{F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, compile_date_bin},
	DIRECT(F_DATE_PLI, DATE_ARITHMETIC, GPUCOL_DATE_PLUS_DAYS),
	DIRECT(F_DATE_MII, DATE_ARITHMETIC, GPUCOL_DATE_MINUS_DAYS),
	DIRECT(F_DATE_MI, DATE_ARITHMETIC, GPUCOL_DATE_MINUS_DATE),
	DIRECT(F_TO_TIMESTAMP_FLOAT8, TIME_FROM_EPOCH, 0),
	{InvalidOid},
};
