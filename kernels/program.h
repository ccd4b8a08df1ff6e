/*
 * program.h
 *		A list of column operations, in one flat block of memory.
 *
 * Step i makes column i.  Steps run in order, each over all rows of a batch,
 * so both arms of a CASE are computed; an error in the arm that is not chosen
 * is only a GPUCOL_RECHECK value that nobody uses.
 *
 * Each row of a batch also has a state of its own: GPUCOL_VALID while it is
 * in, GPUCOL_NULL once a filter has dropped it, and GPUCOL_RECHECK once it is
 * left to PostgreSQL.  The first change is final, which keeps quals in order.
 */
#ifndef GPUCOL_PROGRAM_H
#define GPUCOL_PROGRAM_H

#include "op.h"

#define GPUCOL_MAX_STEPS 8192
#define GPUCOL_MAX_RANKS 3
#define GPUCOL_NO_COLUMN (-1)

typedef enum GpucolStepKind
{
	GPUCOL_STEP_INPUT,	  /* option: a batch's column, or a page's attribute, from 0 */
	GPUCOL_STEP_ROW_ID,	  /* the row's number in its batch, or block << 16 | line pointer */
	GPUCOL_STEP_CONSTANT, /* option: where its GpucolConstant is */
	GPUCOL_STEP_OP,
	GPUCOL_STEP_RESULT, /* a further result of the operation before */
	GPUCOL_STEP_FILTER, /* drop rows where args[0] is not true; makes no column */
	GPUCOL_STEP_REQUIRE /* leave rows to PostgreSQL where args[0] is GPUCOL_RECHECK; makes no column */
} GpucolStepKind;

typedef struct GpucolStep
{
	int64_t	 option;
	uint16_t op;   /* GpucolOp */
	uint8_t	 kind; /* GpucolStepKind */
	uint8_t	 type; /* GpucolType of the column */
	uint16_t nargs;
	uint16_t args[GPUCOL_MAX_ARGS];
} GpucolStep;

/* A column of one row.  Its bytes follow it. */
typedef struct GpucolConstant
{
	GpucolWide value;
	uint8_t	   state;
} GpucolConstant;

static inline GpucolColumn
gpucol_constant_view(const void *memory, int type)
{
	GpucolConstant *constant = (GpucolConstant *) memory;
	GpucolColumn	column = {
		&constant->value, &constant->state, (uint8_t *) (constant + 1), 1, (uint8_t) type, true};

	return column;
}

/* The input that is a heap tuple's number of attributes.  Those that it lacks read as NULL. */
#define GPUCOL_ATTRIBUTE_COUNT (-1)

/* How to step over an attribute of a heap tuple. */
typedef struct GpucolAttribute
{
	int16_t len; /* -1 for a varlena */
	uint8_t align;
} GpucolAttribute;

/* Where a program's outputs go. */
typedef enum GpucolSink
{
	/* Back, row for row, with GPUCOL_RECHECK values in place.  For batches, without filters. */
	GPUCOL_SINK_ALL_ROWS,
	/* Back, for the rows that are in or left to PostgreSQL, then each one's state as a bool. */
	GPUCOL_SINK_KEPT_ROWS,
	/* Into the groups.  The last output is the row's id, which comes back if it is left to PostgreSQL. */
	GPUCOL_SINK_GROUPS
} GpucolSink;

typedef struct GpucolProgram
{
	uint32_t size;
	uint32_t sink; /* GpucolSink */
	uint32_t nsteps;
	uint32_t steps_at;
	uint32_t noutputs;
	uint32_t outputs_at; /* uint16_t column numbers */
	uint32_t nattributes;
	uint32_t attributes_at;

	/* With GPUCOL_SINK_KEPT_ROWS and any ranks: of each batch keep little more than the limit least rows. */
	uint32_t nranks;
	uint16_t ranks[GPUCOL_MAX_RANKS]; /* GPUCOL_INT8 columns, the most significant first */
	uint32_t limit;
	bool	 keep_ties;

	/* Which rows are read must not depend on values, as some are not the user's to know. */
	bool reads_all;

	/* Over finished groups: keep them, as partial ones may yet be asked for. */
	bool provisional;
} GpucolProgram;

static inline const GpucolStep *
gpucol_program_steps(const GpucolProgram *program)
{
	return (const GpucolStep *) ((const uint8_t *) program + program->steps_at);
}

static inline const uint16_t *
gpucol_program_outputs(const GpucolProgram *program)
{
	return (const uint16_t *) ((const uint8_t *) program + program->outputs_at);
}

static inline const GpucolAttribute *
gpucol_program_attributes(const GpucolProgram *program)
{
	return (const GpucolAttribute *) ((const uint8_t *) program + program->attributes_at);
}

#endif
