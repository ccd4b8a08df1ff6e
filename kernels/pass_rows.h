/*
 * pass_rows.h
 *		Decide which rows of a batch go on, and pack their strings.
 */
#ifndef GPUCOL_PASS_ROWS_H
#define GPUCOL_PASS_ROWS_H

#include "chunk.h"
#include "column.h"

typedef struct GpucolNumberRows
{
	uint32_t nitems;
	int64_t	 first;
	int64_t *numbers;
} GpucolNumberRows;

GPUCOL_ROW_FN void
gpucol_pass_number_rows(const GpucolNumberRows *args, uint32_t row, GpucolTeam team)
{
	(void) team;
	args->numbers[row] = args->first + row;
}

/* An item is a word of states.  Arrays are padded to whole words. */
#define GPUCOL_ROWS_IN_A_WORD 8
#define GPUCOL_EACH_ROW(byte) (0x0101010101010101ULL * (byte))

typedef uint64_t __attribute__((may_alias)) GpucolRowWord;

typedef struct GpucolTestRows
{
	uint32_t	 nitems;
	bool		 filter; /* else only GPUCOL_RECHECK counts */
	GpucolColumn column;
	uint8_t		*row_states;
} GpucolTestRows;

GPUCOL_ROW_FN uint64_t
gpucol_load_row_word(const void *bytes, bool constant, uint32_t item)
{
	return constant ? GPUCOL_EACH_ROW(*(const uint8_t *) bytes) :
					  ((const GpucolRowWord *) bytes)[item];
}

/* 1 in each byte that is zero, as false and GPUCOL_VALID are, and 0 in the others. */
GPUCOL_ROW_FN uint64_t
gpucol_zero_bytes(uint64_t word)
{
	return ~(((word & GPUCOL_EACH_ROW(0x7F)) + GPUCOL_EACH_ROW(0x7F)) | word) >> 7 &
		   GPUCOL_EACH_ROW(1);
}

GPUCOL_ROW_FN void
gpucol_pass_test_rows(const GpucolTestRows *args, uint32_t item, GpucolTeam team)
{
	const GpucolColumn *column = &args->column;
	GpucolRowWord	   *row_states = (GpucolRowWord *) args->row_states + item;
	uint64_t			states =
		column->states != NULL ? gpucol_load_row_word(column->states, column->constant, item) : 0;

	(void) team;
	if (args->filter)
		states |= GPUCOL_NULL *
				  gpucol_zero_bytes(states |
									gpucol_load_row_word(column->values, column->constant, item));
	else
		states &= GPUCOL_EACH_ROW(GPUCOL_RECHECK);
	*row_states |= states & 0xFF * gpucol_zero_bytes(*row_states);
}

/* Move a column's strings next to one another: measure, scan, then copy. */
typedef struct GpucolPackStrings
{
	uint32_t	 nitems;
	GpucolColumn from;
	uint64_t	*offsets;
	GpucolSpan	*spans;
	uint8_t		*bytes;
	uint32_t	 first_offset;
} GpucolPackStrings;

GPUCOL_ROW_FN void
gpucol_pass_measure_strings(const GpucolPackStrings *args, uint32_t row, GpucolTeam team)
{
	GpucolValue value = gpucol_load_as(&args->from, GPUCOL_BYTES, row);

	(void) team;
	args->offsets[row] = value.state == GPUCOL_VALID ? value.len : 0;
}

GPUCOL_ROW_FN void
gpucol_pass_pack_strings(const GpucolPackStrings *args, uint32_t row, GpucolTeam team)
{
	GpucolSpan span = {args->first_offset + (uint32_t) args->offsets[row],
					   (uint32_t) (args->offsets[row + 1] - args->offsets[row])};

	gpucol_copy_bytes(team, args->bytes + span.offset,
					  gpucol_load_as(&args->from, GPUCOL_BYTES, row).data, span.len);
	if (team.lane == 0)
		args->spans[row] = span;
}

#endif
