/*
 * hash.h
 *		The hashes of a row: cuDF's, Spark's two, and the fingerprint.
 *
 * Each takes in one column after another.  Results are stored in indexes and
 * compared between systems, so nothing here can ever change:
 *
 * - Every NaN is the one quiet NaN, and -0.0 is 0.0.
 * - Dates and timestamps count from 1970.  The shift from PostgreSQL's epoch
 *   wraps around, so infinite values, and timestamps beyond 2^63 microseconds,
 *   have bytes that no other value has.
 * - A uuid is its 16 bytes for cuDF, and its text for the others.
 * - The fingerprint is Spark's xxhash64(a IS NULL, a, b IS NULL, b, ...) with
 *   every integer as a bigint and every float as a double.  Widening a column
 *   therefore changes nothing: 1.5::float4 and 1.5::float8 agree, while
 *   0.1::float4 and 0.1::float8 differ, as they do for "=".
 *
 * A numeric arrives as an integer or as bytes, never as GPUCOL_DECIMAL.
 */
#ifndef GPUCOL_HASH_H
#define GPUCOL_HASH_H

#include "murmur3.h"
#include "op.h"
#include "search.h"
#include "xxhash64.h"

typedef enum GpucolHashKind
{
	GPUCOL_HASH_CUDF,			/* gives a GPUCOL_INT4 */
	GPUCOL_HASH_SPARK,			/* gives a GPUCOL_INT4 */
	GPUCOL_HASH_SPARK_XXHASH64, /* gives a GPUCOL_INT8 */
	GPUCOL_HASH_FINGERPRINT		/* gives a GPUCOL_INT8 */
} GpucolHashKind;

/* What a column's GpucolType leaves unsaid. */
typedef enum GpucolHashForm
{
	GPUCOL_FORM_PLAIN,
	GPUCOL_FORM_DATE,	   /* of a GPUCOL_INT4 */
	GPUCOL_FORM_TIMESTAMP, /* of a GPUCOL_INT8 */
	GPUCOL_FORM_UUID,	   /* of 16 GPUCOL_BYTES */
	GPUCOL_FORM_UNPADDED   /* of GPUCOL_BYTES: without trailing spaces */
} GpucolHashForm;

/*
 * A step's args[0] is a constant of the result's type, GPUCOL_HASH_SEED, or
 * else the hash of earlier columns, with GPUCOL_HASH_CONTINUED in the option.
 * The option also has the form of each args[position] after that.
 */
#define GPUCOL_HASH_SEED 42
#define GPUCOL_HASH_CONTINUED 1
#define GPUCOL_HASH_FORM_OPTION(position, form) ((int64_t) (form) << (4 * (position)))

#define GPUCOL_EPOCH_DAYS 10957U /* from 1970 to 2000 */
#define GPUCOL_EPOCH_MICROSECONDS (GPUCOL_EPOCH_DAYS * 86400000000ULL)
#define GPUCOL_UUID_TEXT_LEN 36

GPUCOL_ROW_FN uint64_t
gpucol_canonical_double(uint64_t bits)
{
	uint64_t magnitude = bits & (UINT64_MAX >> 1);

	if (magnitude > 0x7FF0000000000000ULL)
		return 0x7FF8000000000000ULL;
	return magnitude == 0 ? 0 : bits;
}

GPUCOL_ROW_FN uint32_t
gpucol_canonical_float(float number)
{
	uint32_t bits;

	memcpy(&bits, &number, sizeof(bits));
	if (bits << 1 > 0xFF000000U)
		return 0x7FC00000U;
	return bits << 1 == 0 ? 0 : bits;
}

/* A fixed-width value as it is hashed: the low *len bytes of the result. */
GPUCOL_ROW_FN uint64_t
gpucol_hashed_word(GpucolHashKind kind, int type, int form, GpucolValue value, uint32_t *len)
{
	bool widened = kind == GPUCOL_HASH_FINGERPRINT && type != GPUCOL_BOOL &&
				   !(type == GPUCOL_INT4 && form == GPUCOL_FORM_DATE);

	*len = widened ? 8 : gpucol_type_width(type);
	if (kind != GPUCOL_HASH_CUDF && *len < 4)
		*len = 4;

	if (type == GPUCOL_FLOAT4 && !widened)
		return gpucol_canonical_float((float) gpucol_as_float(value));
	if (type == GPUCOL_FLOAT4 || type == GPUCOL_FLOAT8)
		return gpucol_canonical_double((uint64_t) value.word);
	if (type == GPUCOL_INT4)
		return (uint64_t) value.word + (form == GPUCOL_FORM_DATE ? GPUCOL_EPOCH_DAYS : 0);
	if (type == GPUCOL_INT8)
		return (uint64_t) value.word +
			   (form == GPUCOL_FORM_TIMESTAMP ? GPUCOL_EPOCH_MICROSECONDS : 0);
	return (uint64_t) value.word;
}

GPUCOL_ROW_FN void
gpucol_uuid_text(const uint8_t *uuid, uint8_t *text)
{
	GPUCOL_NO_UNROLL
	for (int i = 0; i < 32; i++)
	{
		int digit = i % 2 == 0 ? uuid[i / 2] >> 4 : uuid[i / 2] & 0xF;

		if (i == 8 || i == 12 || i == 16 || i == 20)
			*text++ = '-';
		*text++ = (uint8_t) (digit < 10 ? '0' + digit : 'a' + digit - 10);
	}
}

GPUCOL_ROW_FN uint64_t
gpucol_hash_bytes(GpucolHashKind kind, int form, GpucolValue value, uint64_t seed)
{
	alignas(GPUCOL_ALIGN) uint8_t text[GPUCOL_ALIGN_UP(GPUCOL_UUID_TEXT_LEN)];

	if (form == GPUCOL_FORM_UNPADDED)
		value.len = gpucol_skip_range(gpucol_solo(), value.data, 0, value.len, ' ', ' ', true);
	else if (form == GPUCOL_FORM_UUID && kind != GPUCOL_HASH_CUDF)
	{
		gpucol_uuid_text(value.data, text);
		value = gpucol_bytes(text, GPUCOL_UUID_TEXT_LEN);
	}

	if (kind == GPUCOL_HASH_CUDF)
		return gpucol_murmur3_x86_32(value.data, value.len, (uint32_t) seed);
	if (kind == GPUCOL_HASH_SPARK)
		return gpucol_murmur3_spark(value.data, value.len, (uint32_t) seed);
	return gpucol_xxhash64(value.data, value.len, seed);
}

/* The hash of a value, or if_null.  Any word can be hashed, which spares the GPU a branch. */
GPUCOL_ROW_FN uint64_t
gpucol_hash_value(GpucolHashKind kind, int type, int form, GpucolValue value, uint64_t seed,
				  uint64_t if_null)
{
	uint32_t len;
	uint64_t word;

	if (type == GPUCOL_BYTES)
		return value.state == GPUCOL_VALID ? gpucol_hash_bytes(kind, form, value, seed) : if_null;

	word = gpucol_hashed_word(kind, type, form, value, &len);
	word = kind <= GPUCOL_HASH_SPARK ? gpucol_murmur3_word(word, len, (uint32_t) seed) :
									   gpucol_xxhash64_word(word, len, seed);
	return value.state == GPUCOL_VALID ? word : if_null;
}

/* Take one more column, which may be NULL, into a hash that began as GPUCOL_HASH_SEED. */
GPUCOL_ROW_FN int64_t
gpucol_hash_column(GpucolHashKind kind, int64_t so_far, bool first, int type, int form,
				   GpucolValue value)
{
	uint64_t hash = (uint64_t) so_far;

	if (kind == GPUCOL_HASH_CUDF)
	{
		uint32_t row = (uint32_t) hash;
		uint32_t column = (uint32_t) gpucol_hash_value(kind, type, form, value, 0, UINT32_MAX);

		return (int32_t) (first ? column : row ^ (column + 0x9E3779B9U + (row << 6) + (row >> 2)));
	}
	if (kind == GPUCOL_HASH_FINGERPRINT)
		hash = gpucol_xxhash64_word(value.state != GPUCOL_VALID, 4, hash);
	hash = gpucol_hash_value(kind, type, form, value, hash, hash);
	return kind == GPUCOL_HASH_SPARK ? (int32_t) hash : (int64_t) hash;
}

GPUCOL_ROW_FN GpucolValue
gpucol_fold_hash(GpucolHashKind kind, GpucolCall call, int position, GpucolValue so_far,
				 GpucolValue next)
{
	bool		first = position == 1 && (call.option & GPUCOL_HASH_CONTINUED) == 0;
	int			form = (int) (call.option >> (4 * position)) & 0xF;
	GpucolValue hash =
		gpucol_integer(gpucol_hash_column(kind, so_far.word, first, call.next_type, form, next));

	hash.state = (so_far.state | next.state) & GPUCOL_RECHECK;
	return hash;
}

#endif
