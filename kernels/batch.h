/*
 * batch.h
 *		Columns in one flat block of memory, as they travel to and from a device.
 *
 * Offsets count from the start of the block and are multiples of GPUCOL_ALIGN,
 * as is its size.  Spans count from bytes_at, which all columns share.
 */
#ifndef GPUCOL_BATCH_H
#define GPUCOL_BATCH_H

#include "column.h"

typedef enum GpucolBatchKind
{
	GPUCOL_BATCH_ROWS,			 /* input, or a program's outputs */
	GPUCOL_BATCH_RECHECKS,		 /* the ids of rows that were left out of the groups */
	GPUCOL_BATCH_GROUPS,		 /* finished groups: no key comes twice */
	GPUCOL_BATCH_PARTIAL_GROUPS, /* groups to be merged with others of the same key */
	GPUCOL_BATCH_SET_MEMBERS,	 /* the keys of partial groups, each with one value of a set */

	/* These have no columns, and their bytes are a struct of resident_protocol.h. */
	GPUCOL_BATCH_COVERAGE,
	GPUCOL_BATCH_SUSPECTS,
	GPUCOL_BATCH_SUMMARIES
} GpucolBatchKind;

typedef struct GpucolBatchColumn
{
	uint64_t values_at;
	uint64_t states_at; /* 0 if every row is valid */
	uint32_t nrows;		/* the batch's, except in the source of a gather */
	uint8_t	 type;		/* GpucolType */
	bool	 borrowed;	/* in a result: spans point into the bytes of the input batch */
} GpucolBatchColumn;

typedef struct GpucolBatch
{
	uint64_t size;
	uint64_t bytes_at;
	uint64_t nbytes;
	uint32_t nrows;
	uint32_t ncolumns; /* that many GpucolBatchColumn follow */
	uint32_t kind;	   /* GpucolBatchKind */
	uint16_t set;	   /* which set GPUCOL_BATCH_SET_MEMBERS are of */
	uint16_t part;	   /* of a batch that was split */
} GpucolBatch;

static inline size_t
gpucol_batch_header_size(uint32_t ncolumns)
{
	return GPUCOL_ALIGN_UP(sizeof(GpucolBatch) + ncolumns * sizeof(GpucolBatchColumn));
}

static inline GpucolBatchColumn *
gpucol_batch_columns(const GpucolBatch *batch)
{
	return (GpucolBatchColumn *) (batch + 1);
}

static inline const void *
gpucol_batch_bytes(const GpucolBatch *batch)
{
	return (const uint8_t *) batch + batch->bytes_at;
}

/* View a column of the block at base, which may be on a device, by a copy of its header. */
static inline GpucolColumn
gpucol_batch_view(const GpucolBatch *header, const void *base, uint32_t index)
{
	const GpucolBatchColumn *stored = &gpucol_batch_columns(header)[index];
	GpucolColumn column = {(uint8_t *) base + stored->values_at,
						   stored->states_at != 0 ? (uint8_t *) base + stored->states_at : NULL,
						   (uint8_t *) base + header->bytes_at,
						   stored->nrows,
						   stored->type,
						   false};

	return column;
}

/* A value of a batch in host memory that borrows no bytes. */
static inline GpucolValue
gpucol_batch_value(const GpucolBatch *batch, uint32_t index, uint32_t row)
{
	GpucolColumn column = gpucol_batch_view(batch, batch, index);

	return gpucol_load(&column, row);
}

/* The same where the column is GPUCOL_INT8 and every row is valid. */
static inline int64_t
gpucol_batch_word(const GpucolBatch *batch, uint32_t index, uint32_t row)
{
	return ((const int64_t *) gpucol_batch_view(batch, batch, index).values)[row];
}

/* View a column of a result in host memory.  input may be NULL if it answers pages. */
static inline GpucolColumn
gpucol_result_view(const GpucolBatch *result, const GpucolBatch *input, uint32_t index)
{
	GpucolColumn column = gpucol_batch_view(result, result, index);

	if (input != NULL && gpucol_batch_columns(result)[index].borrowed)
		column.bytes = (uint8_t *) input + input->bytes_at;
	return column;
}

#endif
