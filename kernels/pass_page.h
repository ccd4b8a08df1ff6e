/*
 * pass_page.h
 *		Turn copies of heap pages into columns.
 *
 * Every line pointer makes a row, which is out of the batch if the pointer is
 * not in use.  No offset in a page is trusted: a tuple that does not add up is
 * left to PostgreSQL.  Pages are little-endian, with 8-byte alignment.
 */
#ifndef GPUCOL_PASS_PAGE_H
#define GPUCOL_PASS_PAGE_H

#include "engine.h"
#include "program.h"

/* PostgreSQL's layout, which src/scan_program.c checks at compile time. */
#define GPUCOL_PAGE_LOWER_AT 12
#define GPUCOL_PAGE_HEADER_SIZE 24
#define GPUCOL_LINE_POINTER_NORMAL 1
#define GPUCOL_TUPLE_INFOMASK2_AT 18
#define GPUCOL_TUPLE_INFOMASK_AT 20
#define GPUCOL_TUPLE_DATA_OFFSET_AT 22
#define GPUCOL_TUPLE_NULLS_AT 23
#define GPUCOL_TUPLE_HAS_NULLS 0x0001
#define GPUCOL_TUPLE_ATTRIBUTES_MASK 0x07FF
#define GPUCOL_TOAST_POINTER_SIZE 18

#define GPUCOL_DEFORM_COLUMNS 24

typedef struct GpucolCountLines
{
	uint32_t	   nitems; /* pages */
	const uint8_t *pages;
	uint64_t	  *counts; /* line pointers in use << 32 | all line pointers */
} GpucolCountLines;

typedef struct GpucolDeform
{
	uint32_t			   nitems; /* pages */
	const uint8_t		  *pages;
	const uint32_t		  *chosen;	   /* their places among the pages; NULL for all */
	const uint64_t		  *first_rows; /* of each page, in the low 32 bits */
	const GpucolAttribute *attributes;
	uint8_t				  *row_states;
	int64_t				  *row_ids;

	/* Ascending attribute numbers, perhaps starting with GPUCOL_ATTRIBUTE_COUNT. */
	int			 ncolumns;
	int16_t		 wanted[GPUCOL_DEFORM_COLUMNS];
	GpucolColumn columns[GPUCOL_DEFORM_COLUMNS];
} GpucolDeform;

typedef struct GpucolTupleCursor
{
	const uint8_t *tuple;
	uint32_t	   len;
	uint32_t	   offset;
	int			   nattributes;
	bool		   has_nulls;
	uint8_t		   state; /* of the row */
} GpucolTupleCursor;

GPUCOL_ROW_FN uint32_t
gpucol_page_lines(const uint8_t *page)
{
	uint32_t lower = *(const uint16_t *) (page + GPUCOL_PAGE_LOWER_AT);

	if (lower < GPUCOL_PAGE_HEADER_SIZE || lower > GPUCOL_PAGE_SIZE)
		return 0;
	return (lower - GPUCOL_PAGE_HEADER_SIZE) / sizeof(uint32_t);
}

GPUCOL_ROW_FN uint32_t
gpucol_line_pointer(const uint8_t *page, uint32_t line)
{
	return ((const uint32_t *) (page + GPUCOL_PAGE_HEADER_SIZE))[line];
}

GPUCOL_ROW_FN bool
gpucol_line_in_use(uint32_t pointer)
{
	return (pointer >> 15 & 3) == GPUCOL_LINE_POINTER_NORMAL;
}

GPUCOL_ROW_FN uint32_t
gpucol_page_tuples(const uint8_t *page)
{
	uint32_t nlines = gpucol_page_lines(page);
	uint32_t in_use = 0;

	for (uint32_t line = 0; line < nlines; line++)
		in_use += gpucol_line_in_use(gpucol_line_pointer(page, line));
	return in_use;
}

GPUCOL_ROW_FN void
gpucol_pass_count_lines(const GpucolCountLines *args, uint32_t page_index, GpucolTeam team)
{
	const uint8_t *page = args->pages + (size_t) page_index * GPUCOL_PAGE_SIZE;

	(void) team;
	args->counts[page_index] = (uint64_t) gpucol_page_tuples(page) << 32 | gpucol_page_lines(page);
}

GPUCOL_ROW_FN GpucolTupleCursor
gpucol_open_tuple(const uint8_t *page, uint32_t line)
{
	uint32_t		  pointer = gpucol_line_pointer(page, line);
	uint32_t		  at = pointer & 0x7FFF;
	GpucolTupleCursor cursor = {page, pointer >> 17, 0, 0, false, GPUCOL_NULL};
	int				  nattributes;

	if (!gpucol_line_in_use(pointer))
		return cursor;
	cursor.state = GPUCOL_RECHECK;
	if (at % 8 != 0 || cursor.len < GPUCOL_TUPLE_NULLS_AT || at + cursor.len > GPUCOL_PAGE_SIZE)
		return cursor;

	cursor.tuple = page + at;
	cursor.offset = cursor.tuple[GPUCOL_TUPLE_DATA_OFFSET_AT];
	cursor.has_nulls = (cursor.tuple[GPUCOL_TUPLE_INFOMASK_AT] & GPUCOL_TUPLE_HAS_NULLS) != 0;
	nattributes = *(const uint16_t *) (cursor.tuple + GPUCOL_TUPLE_INFOMASK2_AT) &
				  GPUCOL_TUPLE_ATTRIBUTES_MASK;
	if (cursor.offset % 8 != 0 || cursor.offset > cursor.len ||
		cursor.offset <
			GPUCOL_TUPLE_NULLS_AT + (cursor.has_nulls ? (uint32_t) (nattributes + 7) / 8 : 0))
		return cursor;

	cursor.nattributes = nattributes;
	cursor.state = GPUCOL_VALID;
	return cursor;
}

/* The size of the varlena at the cursor, or 0 if it is damaged.  *header is 0 if it is toasted. */
GPUCOL_ROW_FN uint32_t
gpucol_measure_varlena(const GpucolTupleCursor *cursor, uint32_t *header)
{
	const uint8_t *start = cursor->tuple + cursor->offset;
	uint32_t	   word;

	*header = 0;
	if (cursor->offset >= cursor->len)
		return 0;
	if (*start == 1)
		return GPUCOL_TOAST_POINTER_SIZE;
	if ((*start & 1) != 0)
	{
		*header = 1;
		return *start >> 1;
	}
	if (cursor->offset % 4 != 0 || cursor->offset + 4 > cursor->len)
		return 0;
	word = *(const uint32_t *) start;
	*header = (word & 2) != 0 ? 0 : 4;
	return word >> 2 >= 4 ? word >> 2 : 0;
}

/* Step over an attribute, and return its bytes. */
GPUCOL_ROW_FN GpucolValue
gpucol_next_attribute(GpucolTupleCursor *cursor, int number, GpucolAttribute attribute)
{
	uint32_t	   header = 0;
	uint32_t	   size = (uint32_t) attribute.len;
	const uint8_t *start;

	if (number >= cursor->nattributes ||
		(cursor->has_nulls &&
		 (cursor->tuple[GPUCOL_TUPLE_NULLS_AT + number / 8] >> (number % 8) & 1) == 0))
		return gpucol_no_value(GPUCOL_NULL);

	/* A short varlena is not aligned, and its header is never the zero that pads. */
	if (attribute.len > 0 || cursor->offset >= cursor->len || cursor->tuple[cursor->offset] == 0)
		cursor->offset = (cursor->offset + attribute.align - 1) & ~(attribute.align - 1U);
	if (attribute.len < 0)
		size = gpucol_measure_varlena(cursor, &header);
	if (size == 0 || cursor->offset + size > cursor->len)
	{
		cursor->state = GPUCOL_RECHECK;
		cursor->nattributes = 0;
		return gpucol_no_value(GPUCOL_NULL);
	}

	start = cursor->tuple + cursor->offset;
	cursor->offset += size;
	if (attribute.len < 0 && header == 0)
		return gpucol_no_value(GPUCOL_RECHECK);
	return gpucol_bytes(start + header, size - header);
}

GPUCOL_ROW_FN void
gpucol_deform_tuple(const GpucolDeform *args, GpucolTupleCursor *cursor, uint32_t row)
{
	int number = 0;

	for (int i = 0; i < args->ncolumns; i++)
	{
		const GpucolColumn *column = &args->columns[i];
		GpucolValue			value = gpucol_integer(cursor->nattributes);

		for (; number <= args->wanted[i]; number++)
			value = gpucol_next_attribute(cursor, number, args->attributes[number]);
		if (number > 0 && column->type != GPUCOL_BYTES && value.state == GPUCOL_VALID)
		{
			GpucolColumn stored = {(void *) value.data, NULL, NULL, 1, column->type, true};

			value = gpucol_load(&stored, 0);
		}
		gpucol_store(column, row, value);
	}
}

GPUCOL_ROW_FN void
gpucol_pass_deform(const GpucolDeform *args, uint32_t page_index, GpucolTeam team)
{
	uint32_t	   place = args->chosen != NULL ? args->chosen[page_index] : page_index;
	const uint8_t *page = args->pages + (size_t) place * GPUCOL_PAGE_SIZE;
	uint32_t	   nlines = gpucol_page_lines(page);

	for (uint32_t line = team.lane; line < nlines; line += team.size)
	{
		uint32_t		  row = (uint32_t) args->first_rows[page_index] + line;
		GpucolTupleCursor cursor = gpucol_open_tuple(page, line);

		gpucol_deform_tuple(args, &cursor, row);
		args->row_states[row] = cursor.state;
		args->row_ids[row] = (int64_t) *(const uint32_t *) page << 16 | (line + 1);
	}
}

#endif
