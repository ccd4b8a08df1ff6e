/*
 * ops_core.h
 *		Table entries for hash, gather, redact and parse_uri.
 */
#ifndef GPUCOL_OPS_CORE_H
#define GPUCOL_OPS_CORE_H

#include "gather.h"
#include "hash.h"
#include "op.h"
#include "redact.h"
#include "uri_spark.h"

/* hash.h explains the arguments and the option of these four. */
GPUCOL_ROW_FN GpucolValue
gpucol_op_hash(GpucolCall call, int position, GpucolValue so_far, GpucolValue next)
{
	return gpucol_fold_hash(GPUCOL_HASH_CUDF, call, position, so_far, next);
}

GPUCOL_ROW_FN GpucolValue
gpucol_op_spark_hash(GpucolCall call, int position, GpucolValue so_far, GpucolValue next)
{
	return gpucol_fold_hash(GPUCOL_HASH_SPARK, call, position, so_far, next);
}

GPUCOL_ROW_FN GpucolValue
gpucol_op_spark_xxhash64(GpucolCall call, int position, GpucolValue so_far, GpucolValue next)
{
	return gpucol_fold_hash(GPUCOL_HASH_SPARK_XXHASH64, call, position, so_far, next);
}

GPUCOL_ROW_FN GpucolValue
gpucol_op_fingerprint(GpucolCall call, int position, GpucolValue so_far, GpucolValue next)
{
	return gpucol_fold_hash(GPUCOL_HASH_FINGERPRINT, call, position, so_far, next);
}

/* A seed outside 32 unsigned bits is an error. */
GPUCOL_ROW_FN GpucolState
gpucol_seed_state(GpucolValue seed)
{
	return (uint64_t) seed.word <= UINT32_MAX ? GPUCOL_VALID : GPUCOL_RECHECK;
}

/* (bytes, seed) to GPUCOL_INT4 */
GPUCOL_ROW_FN void
gpucol_op_murmur3_32(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	(void) call;
	results[0] = gpucol_integer(
		(int32_t) gpucol_murmur3_x86_32(args[0].data, args[0].len, (uint32_t) args[1].word));
	results[0].state = gpucol_seed_state(args[1]);
}

/* (bytes, seed) */
GPUCOL_ROW_FN void
gpucol_op_murmur3_128(GpucolCall call, const GpucolValue *args, GpucolValue *result, uint8_t *out)
{
	(void) call;
	if (out != NULL)
		gpucol_murmur3_x64_128(args[0].data, args[0].len, (uint32_t) args[1].word, out);
	result->state = gpucol_seed_state(args[1]);
	result->len = GPUCOL_MURMUR3_128_SIZE;
}

/* (source, position); the option is a GpucolOutOfBounds */
GPUCOL_ROW_FN void
gpucol_op_gather(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_gather_row(args[0].word, args[1], (GpucolOutOfBounds) call.option);
}

/* (name, visibility).  Names are so short that staging them costs more than it saves. */
GPUCOL_ROW_FN void
gpucol_op_redact(GpucolCall call, const GpucolValue *args, GpucolValue *result, uint8_t *out)
{
	GpucolRedaction shown;

	(void) call;
	if (out == NULL)
	{
		result->state = gpucol_redact_plan(args[0], args[1], &shown);
		result->len = gpucol_redacted_len(shown);
		memcpy(&result->word, &shown.initial, sizeof(GpucolSpan));
		memcpy(&result->high, &shown.given, sizeof(GpucolSpan));
		return;
	}
	memcpy(&shown.initial, &result->word, sizeof(GpucolSpan));
	memcpy(&shown.given, &result->high, sizeof(GpucolSpan));
	gpucol_redact_write(args[0].data, shown, out);
}

/* (url); the option is a GpucolUriPart */
GPUCOL_ROW_FN void
gpucol_op_uri_part(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_uri_part(call.team, args[0], (int) call.option);
}

/* (url, key) */
GPUCOL_ROW_FN void
gpucol_op_uri_key(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_uri_key(call.team, args[0], args[1]);
}

/* (url) to a result for each GpucolUriPart */
GPUCOL_ROW_FN void
gpucol_op_uri_all_parts(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	gpucol_uri_all_parts(call.team, args[0], results);
}

/* (url); the option is a GpucolUriPart */
GPUCOL_ROW_FN void
gpucol_op_spark_uri_part(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_spark_uri_part(call.team, args[0], (int) call.option);
}

/* (url, key) */
GPUCOL_ROW_FN void
gpucol_op_spark_uri_key(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_spark_uri_key(call.team, args[0], args[1]);
}

#define GPUCOL_URI_FLAGS (GPUCOL_STRICT | GPUCOL_READS_BYTES | GPUCOL_TEAMWORK)

/* clang-format off */
#define GPUCOL_CORE_OPS(OP) \
	OP(HASH, FOLD, gpucol_op_hash, 0, 1, GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 20) \
	OP(SPARK_HASH, FOLD, gpucol_op_spark_hash, 0, 1, GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 20) \
	OP(SPARK_XXHASH64, FOLD, gpucol_op_spark_xxhash64, 0, 1, GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 20) \
	OP(FINGERPRINT, FOLD, gpucol_op_fingerprint, 0, 1, GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 20) \
	OP(MURMUR3_32, MAP, gpucol_op_murmur3_32, 2, 1, GPUCOL_STRICT | GPUCOL_READS_BYTES, 0, 20) \
	OP(MURMUR3_128, BUILD, gpucol_op_murmur3_128, 2, 1, GPUCOL_STRICT | GPUCOL_READS_BYTES, GPUCOL_MURMUR3_128_SIZE, 20) \
	OP(GATHER, GATHER, gpucol_op_gather, 2, 1, 0, 0, 3) \
	OP(REDACT, BUILD, gpucol_op_redact, 2, 1, 0, GPUCOL_REDACT_GROWTH, 25) \
	OP(URI_PART, MAP, gpucol_op_uri_part, 1, 1, GPUCOL_URI_FLAGS, 0, 20) \
	OP(URI_KEY, MAP, gpucol_op_uri_key, 2, 1, GPUCOL_URI_FLAGS, 0, 30) \
	OP(URI_ALL_PARTS, MAP, gpucol_op_uri_all_parts, 1, GPUCOL_URI_NUM_PARTS, GPUCOL_URI_FLAGS, 0, 45) \
	OP(SPARK_URI_PART, MAP, gpucol_op_spark_uri_part, 1, 1, GPUCOL_URI_FLAGS, 0, 60) \
	OP(SPARK_URI_KEY, MAP, gpucol_op_spark_uri_key, 2, 1, GPUCOL_URI_FLAGS, 0, 70)
/* clang-format on */

#endif
