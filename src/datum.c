/*
 * datum.c
 *		Between PostgreSQL's datums and the kernels' values.
 *
 * Whole results pass through here, so numerics are read and written in their
 * stored form, which pg_upgrade keeps from changing, and never through text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "compat.h"
#include "datum.h"
#include "decimal.h"

/* 39 decimal digits, which may straddle the decimal point. */
#define MAX_NUMERIC_DIGITS 11

#define PREFETCH_BYTES 256

pg_attribute_always_inline bool
gpucol_type_of(Oid typid, GpucolType *type)
{
	switch (typid)
	{
		case BOOLOID:
			*type = GPUCOL_BOOL;
			return true;
		case INT2OID:
			*type = GPUCOL_INT2;
			return true;
		case INT4OID:
		case DATEOID:
			*type = GPUCOL_INT4;
			return true;
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			*type = GPUCOL_INT8;
			return true;
		case FLOAT4OID:
			*type = GPUCOL_FLOAT4;
			return true;
		case FLOAT8OID:
			*type = GPUCOL_FLOAT8;
			return true;
		case NUMERICOID:
			*type = GPUCOL_DECIMAL;
			return true;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case BYTEAOID:
		case UUIDOID:
			*type = GPUCOL_BYTES;
			return true;
		default:
			return false;
	}
}

static pg_attribute_always_inline GpucolType
known_type(Oid typid)
{
	GpucolType type;

	if (!gpucol_type_of(typid, &type))
		elog(ERROR, "gpucol has no column type for type %u", typid);
	return type;
}

static GpucolValue
varlena_payload(Datum datum)
{
	struct varlena *whole = PG_DETOAST_DATUM_PACKED(datum);

	return gpucol_bytes((const uint8 *) VARDATA_ANY(whole), VARSIZE_ANY_EXHDR(whole));
}

GpucolValue
gpucol_from_datum(Oid typid, Datum datum, bool isnull)
{
	if (isnull)
		return gpucol_no_value(GPUCOL_NULL);

	switch (known_type(typid))
	{
		case GPUCOL_BOOL:
			return gpucol_integer(DatumGetBool(datum));
		case GPUCOL_INT2:
			return gpucol_integer(DatumGetInt16(datum));
		case GPUCOL_INT4:
			return gpucol_integer(DatumGetInt32(datum));
		case GPUCOL_INT8:
			return gpucol_integer(DatumGetInt64(datum));
		case GPUCOL_FLOAT4:
			return gpucol_float(DatumGetFloat4(datum));
		case GPUCOL_FLOAT8:
			return gpucol_float(DatumGetFloat8(datum));
		case GPUCOL_DECIMAL:
		{
			GpucolValue stored = varlena_payload(datum);

			return gpucol_decimal_from_numeric(stored.data, stored.len);
		}
		case GPUCOL_BYTES:
			break;
	}
	if (typid == UUIDOID)
		return gpucol_bytes(DatumGetUUIDP(datum)->data, UUID_LEN);
	return varlena_payload(datum);
}

/* Inlined, as a value that is passed through memory costs more than its conversion. */
static pg_attribute_always_inline Datum
to_datum(Oid typid, GpucolValue value)
{
	const char *bytes = value.len > 0 ? (const char *) value.data : "";

	Assert(value.state == GPUCOL_VALID);

	switch (known_type(typid))
	{
		case GPUCOL_BOOL:
			return BoolGetDatum(value.word != 0);
		case GPUCOL_INT2:
			return Int16GetDatum((int16) value.word);
		case GPUCOL_INT4:
			return Int32GetDatum((int32) value.word);
		case GPUCOL_INT8:
			return Int64GetDatum(value.word);
		case GPUCOL_FLOAT4:
			return Float4GetDatum((float4) gpucol_as_float(value));
		case GPUCOL_FLOAT8:
			return Float8GetDatum(gpucol_as_float(value));
		case GPUCOL_DECIMAL:
			return gpucol_make_numeric(gpucol_decimal_mantissa(value), gpucol_decimal_scale(value));
		case GPUCOL_BYTES:
			break;
	}
	if (typid == UUIDOID)
		return PointerGetDatum(memcpy(palloc(value.len), bytes, value.len));
	return PointerGetDatum(cstring_to_text_with_len(bytes, (int) value.len));
}

Datum
gpucol_to_datum(Oid typid, const GpucolValue *value)
{
	return to_datum(typid, *value);
}

/* A wide row is more streams than the processor follows by itself. */
static pg_attribute_always_inline void
prefetch_later_rows(const GpucolColumn *column, uint32 row, GpucolValue value)
{
	__builtin_prefetch((const char *) column->values +
					   (size_t) row * gpucol_type_width(column->type) + PREFETCH_BYTES);
	if (column->states != NULL)
		__builtin_prefetch(column->states + row + PREFETCH_BYTES);
	if (column->type == GPUCOL_BYTES)
	{
		__builtin_prefetch(value.data + PREFETCH_BYTES);
		__builtin_prefetch(value.data + value.len + PREFETCH_BYTES);
	}
}

void
gpucol_read_datums(const GpucolBatch *batch, uint32 row, int first, int count, const List *types,
				   Datum *values, bool *nulls)
{
	for (int i = 0; i < count; i++)
	{
		GpucolColumn column = gpucol_batch_view(batch, batch, first + i);
		GpucolValue	 value = gpucol_load(&column, row);

		prefetch_later_rows(&column, row, value);
		nulls[i] = value.state != GPUCOL_VALID;
		values[i] = nulls[i] ? (Datum) 0 : to_datum(list_nth_oid(types, i), value);
	}
}

/* Fill digits, least significant first and none zero at either end, and return their number. */
static int
numeric_digits(GpucolMagnitude magnitude, int scale, uint16 *digits, int *weight)
{
	int	   padding = -scale & (GPUCOL_NUMERIC_BASE_DIGITS - 1);
	uint32 filler = (uint32) gpucol_power_of_ten(padding);
	int	   position = -(scale + padding) / GPUCOL_NUMERIC_BASE_DIGITS;
	uint32 carry = 0;
	int	   ndigits = 0;

	/* Padding the scale to whole digits as they come cannot overflow the magnitude. */
	for (; magnitude != 0 || carry != 0; position++)
	{
		uint32 digit = gpucol_divide_small(&magnitude, GPUCOL_NUMERIC_BASE) * filler + carry;

		carry = digit / GPUCOL_NUMERIC_BASE;
		digit %= GPUCOL_NUMERIC_BASE;
		if (ndigits > 0 || digit != 0)
			digits[ndigits++] = (uint16) digit;
	}
	*weight = ndigits > 0 ? position - 1 : 0;
	return ndigits;
}

Datum
gpucol_make_numeric(__int128 mantissa, int scale)
{
	uint16			digits[MAX_NUMERIC_DIGITS];
	int				weight;
	int				ndigits = numeric_digits(gpucol_magnitude(mantissa), scale, digits, &weight);
	struct varlena *numeric = palloc(VARHDRSZ + (2 + ndigits) * sizeof(uint16));
	uint16		   *field = (uint16 *) VARDATA(numeric);

	/* At a scale that fits the short form, so does the weight of any 128-bit number. */
	if (scale <= GPUCOL_NUMERIC_SHORT_SCALE_MAX)
		*field++ = GPUCOL_NUMERIC_SHORT | (mantissa < 0 ? GPUCOL_NUMERIC_SHORT_NEGATIVE : 0) |
				   scale << GPUCOL_NUMERIC_SHORT_SCALE_SHIFT |
				   (weight & (GPUCOL_NUMERIC_SHORT_WEIGHT_SIGN | GPUCOL_NUMERIC_SHORT_WEIGHT_MASK));
	else
	{
		*field++ = (mantissa < 0 ? GPUCOL_NUMERIC_LONG_NEGATIVE : 0) | scale;
		*field++ = (uint16) weight;
	}
	while (ndigits > 0)
		*field++ = digits[--ndigits];
	SET_VARSIZE(numeric, (char *) field - (char *) numeric);
	return PointerGetDatum(numeric);
}
