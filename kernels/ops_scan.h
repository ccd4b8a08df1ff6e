/*
 * ops_scan.h
 *		Table entries that only a scan of a table needs: defaults and ranks.
 */
#ifndef GPUCOL_OPS_SCAN_H
#define GPUCOL_OPS_SCAN_H

#include "accumulator.h"
#include "chunk.h"
#include "op.h"

/* (value, the tuple's number of attributes, default); the option is the attribute, from 0 */
GPUCOL_ROW_FN void
gpucol_op_or_default(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = call.option < args[1].word ? args[0] : args[2];
}

GPUCOL_ROW_FN void
gpucol_op_or_default_bytes(GpucolCall call, const GpucolValue *args, GpucolValue *result,
						   uint8_t *out)
{
	GpucolValue chosen;

	gpucol_op_or_default(call, args, &chosen);
	result->state = chosen.state;
	result->len = chosen.len;
	if (out != NULL)
		gpucol_copy_bytes(call.team, out, chosen.data, chosen.len);
}

#define GPUCOL_RANK_DESCENDING 0x1
#define GPUCOL_RANK_NULLS_FIRST 0x2

/* Millionths, rounded toward zero and held within 64 bits. */
GPUCOL_ROW_FN int64_t
gpucol_decimal_rank(GpucolValue value)
{
	__int128		mantissa = gpucol_decimal_mantissa(value);
	GpucolMagnitude size = gpucol_magnitude(mantissa);
	int				extra = gpucol_decimal_scale(value) - GPUCOL_ORDERED_PLACES;

	if (extra > 0)
		size = gpucol_divide_wide(&size, (GpucolMagnitude) gpucol_power_of_ten(extra));
	else if (size <= INT64_MAX)
		size *= (GpucolMagnitude) gpucol_power_of_ten(-extra);
	return (int64_t) gpucol_with_sign(size < INT64_MAX ? size : INT64_MAX, mantissa < 0);
}

/*
 * (value): a number that never sorts a row before one that ORDER BY puts first.
 * Unequal decimals and bytes can share a rank.
 */
GPUCOL_ROW_FN void
gpucol_op_rank(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	int		 type = gpucol_arg_type(call, 0);
	uint64_t order = 0;

	if (args[0].state != GPUCOL_VALID)
		order = (call.option & GPUCOL_RANK_NULLS_FIRST) != 0 ? 0 : UINT64_MAX;
	else if (type == GPUCOL_DECIMAL)
		order = (uint64_t) gpucol_decimal_rank(args[0]) ^ GPUCOL_SIGN_BIT;
	else if (type != GPUCOL_BYTES)
		order = gpucol_encode_order(type, gpucol_canonical(type, args[0]));
	else
	{
		for (uint32_t i = 0; i < sizeof(order); i++)
			order = order << 8 | (i < args[0].len ? args[0].data[i] : 0);
	}

	if (args[0].state == GPUCOL_VALID && (call.option & GPUCOL_RANK_DESCENDING) != 0)
		order = ~order;
	results[0] = gpucol_integer((int64_t) (order ^ GPUCOL_SIGN_BIT));
	results[0].state = args[0].state == GPUCOL_RECHECK ? GPUCOL_RECHECK : GPUCOL_VALID;
}

#define GPUCOL_SCAN_OPS(OP) \
	OP(OR_DEFAULT, MAP, gpucol_op_or_default, 3, 1, GPUCOL_TOTAL | GPUCOL_LIGHT, 0, 2) \
	OP(OR_DEFAULT_BYTES, BUILD, gpucol_op_or_default_bytes, 3, 1, 0, 0, 10) \
	OP(RANK, MAP, gpucol_op_rank, 1, 1, GPUCOL_NEVER_NULL, 0, 14)

#endif
