/*
 * column.h
 *		A borrowed view of a column, and how its values are read and written.
 *
 * Each row has a state byte, not a validity bit, because there are three
 * states and because threads can then write rows independently.  The value of
 * a row that is not GPUCOL_VALID is readable but meaningless.
 *
 * Arrays start on a multiple of GPUCOL_ALIGN, and are padded to one.  Every
 * aligned 16-byte word that holds a byte of a string can be read whole.
 */
#ifndef GPUCOL_COLUMN_H
#define GPUCOL_COLUMN_H

#include "row.h"

#define GPUCOL_ALIGN 16
#define GPUCOL_ALIGN_UP(size) (((size) + (GPUCOL_ALIGN - 1)) / GPUCOL_ALIGN * GPUCOL_ALIGN)

typedef enum GpucolType
{
	GPUCOL_BOOL,
	GPUCOL_INT2,
	GPUCOL_INT4, /* also date, with PostgreSQL's epoch */
	GPUCOL_INT8, /* also timestamps, with PostgreSQL's epoch */
	GPUCOL_FLOAT4,
	GPUCOL_FLOAT8,
	GPUCOL_DECIMAL,
	GPUCOL_BYTES /* text, bytea and uuid, as a GpucolSpan */
} GpucolType;

typedef struct __attribute__((aligned(8))) GpucolSpan
{
	uint32_t offset; /* from the column's bytes */
	uint32_t len;
} GpucolSpan;

typedef struct __attribute__((aligned(16))) GpucolWide
{
	int64_t low;
	int64_t high;
} GpucolWide;

typedef struct GpucolColumn
{
	void	*values;
	uint8_t *states; /* NULL if every row is valid */
	uint8_t *bytes;	 /* what spans point into; shared with the column that they were cut from */
	uint32_t nrows;
	uint8_t	 type;	   /* GpucolType */
	bool	 constant; /* row 0 stands for every row */
} GpucolColumn;

GPUCOL_ROW_FN uint32_t
gpucol_type_width(int type)
{
	switch (type)
	{
		case GPUCOL_BOOL:
			return 1;
		case GPUCOL_INT2:
			return 2;
		case GPUCOL_INT4:
		case GPUCOL_FLOAT4:
			return 4;
		case GPUCOL_DECIMAL:
			return 16;
		default:
			return 8;
	}
}

GPUCOL_ROW_FN bool
gpucol_is_integer(int type)
{
	return type >= GPUCOL_INT2 && type <= GPUCOL_INT8;
}

GPUCOL_ROW_FN uint8_t
gpucol_load_state(const GpucolColumn *column, uint32_t row)
{
	return column->states != NULL ? column->states[column->constant ? 0 : row] :
									(uint8_t) GPUCOL_VALID;
}

/* A caller that knows the column's type passes a constant, and the switch folds away. */
GPUCOL_ROW_FN GpucolValue
gpucol_load_as(const GpucolColumn *column, int type, uint32_t row)
{
	uint32_t	at = column->constant ? 0 : row;
	GpucolValue value = gpucol_no_value((GpucolState) gpucol_load_state(column, row));

	switch (type)
	{
		case GPUCOL_BOOL:
			value.word = ((const uint8_t *) column->values)[at];
			break;
		case GPUCOL_INT2:
			value.word = ((const int16_t *) column->values)[at];
			break;
		case GPUCOL_INT4:
			value.word = ((const int32_t *) column->values)[at];
			break;
		case GPUCOL_FLOAT4:
			value.word = gpucol_float(((const float *) column->values)[at]).word;
			break;
		case GPUCOL_DECIMAL:
		{
			GpucolWide wide = ((const GpucolWide *) column->values)[at];

			value.word = wide.low;
			value.high = wide.high;
			break;
		}
		case GPUCOL_BYTES:
		{
			GpucolSpan span = ((const GpucolSpan *) column->values)[at];

			value.data = column->bytes + span.offset;
			value.len = span.len;
			break;
		}
		default:
			value.word = ((const int64_t *) column->values)[at];
			break;
	}
	return value;
}

GPUCOL_ROW_FN GpucolValue
gpucol_load(const GpucolColumn *column, uint32_t row)
{
	return gpucol_load_as(column, column->type, row);
}

/* Valid bytes must lie within column->bytes already; only their span is stored. */
GPUCOL_ROW_FN void
gpucol_store_as(const GpucolColumn *column, int type, uint32_t row, GpucolValue value)
{
	if (column->states != NULL)
		column->states[row] = value.state;

	switch (type)
	{
		case GPUCOL_BOOL:
			((uint8_t *) column->values)[row] = (uint8_t) value.word;
			break;
		case GPUCOL_INT2:
			((int16_t *) column->values)[row] = (int16_t) value.word;
			break;
		case GPUCOL_INT4:
			((int32_t *) column->values)[row] = (int32_t) value.word;
			break;
		case GPUCOL_FLOAT4:
			((float *) column->values)[row] = (float) gpucol_as_float(value);
			break;
		case GPUCOL_DECIMAL:
		{
			GpucolWide wide = {value.word, value.high};

			((GpucolWide *) column->values)[row] = wide;
			break;
		}
		case GPUCOL_BYTES:
		{
			GpucolSpan span = {0, 0};

			if (value.state == GPUCOL_VALID && value.len > 0)
			{
				span.offset = (uint32_t) (value.data - column->bytes);
				span.len = value.len;
			}
			((GpucolSpan *) column->values)[row] = span;
			break;
		}
		default:
			((int64_t *) column->values)[row] = value.word;
			break;
	}
}

GPUCOL_ROW_FN void
gpucol_store(const GpucolColumn *column, uint32_t row, GpucolValue value)
{
	gpucol_store_as(column, column->type, row, value);
}

#endif
