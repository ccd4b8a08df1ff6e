/*
 * op.h
 *		The shape of an entry in the table of operations (ops.h).
 *
 * An entry is OP(NAME, SHAPE, function, nargs, nresults, flags, growth, cost).
 * growth is the most bytes by which a built string can exceed its arguments
 * together, or else GPUCOL_TIMES().  cost is the CPU's time for a typical row,
 * in nanoseconds.
 *
 * MAP		void function(GpucolCall call, const GpucolValue *args, GpucolValue *results)
 *			Sets every result.  Bytes in a result are a piece of args[0].
 *
 * BUILD	void function(GpucolCall call, const GpucolValue *args, GpucolValue *result, uint8_t *out)
 *			Runs with out NULL to set result->state and result->len.  If that
 *			is valid it runs again to write the bytes, and finds in
 *			result->word and result->high what it left there.
 *
 * FOLD		GpucolValue function(GpucolCall call, int position, GpucolValue so_far, GpucolValue next)
 *			Starts from args[0] and takes in each later argument, so nargs is
 *			0 in the table and varies by step.  position is that argument's.
 *
 * GATHER	as MAP, with args[0].word the source's row count and args[1] the
 *			map's entry.  results[0].word is the source row to copy.
 */
#ifndef GPUCOL_OP_H
#define GPUCOL_OP_H

#include "column.h"

#define GPUCOL_MAX_ARGS 12
#define GPUCOL_MAX_RESULTS 9

typedef enum GpucolShape
{
	GPUCOL_SHAPE_MAP,
	GPUCOL_SHAPE_BUILD,
	GPUCOL_SHAPE_FOLD,
	GPUCOL_SHAPE_GATHER
} GpucolShape;

/* The function runs only on valid arguments; other rows get their greatest state. */
#define GPUCOL_STRICT 0x01
/* Valid arguments always give a valid result, so it may need no states. */
#define GPUCOL_TOTAL 0x02
/* The result is valid unless an argument is GPUCOL_RECHECK. */
#define GPUCOL_NEVER_NULL 0x04
/* The function reads through the bytes of args[0], so staging them pays. */
#define GPUCOL_READS_BYTES 0x08
/* The function can share a long args[0] among call.team. */
#define GPUCOL_TEAMWORK 0x10
/* A MAP or FOLD does so little that a CUDA thread takes four rows, if all columns hold words. */
#define GPUCOL_LIGHT 0x20

/* The growth of a string that is at most factor times args[0], plus bytes, whatever the other arguments. */
#define GPUCOL_TIMES(factor, bytes) (GPUCOL_GROWS_BY_FACTOR | (factor) << 16 | (bytes))
#define GPUCOL_GROWS_BY_FACTOR 0x80000000U

/* The most bytes built for so many rows, given those of args[0] and of all arguments. */
static inline uint64_t
gpucol_most_built(uint32_t growth, uint64_t first_bytes, uint64_t all_bytes, uint32_t nrows)
{
	bool by_factor = (growth & GPUCOL_GROWS_BY_FACTOR) != 0;

	return (by_factor ? (growth >> 16 & 0xFF) * first_bytes : all_bytes) +
		   (uint64_t) (growth & 0xFFFF) * nrows;
}

/* What a row function knows besides its arguments.  All but team is the same for every row. */
typedef struct GpucolCall
{
	int64_t	   option;	  /* the step's, with a meaning that the operation defines */
	uint64_t   arg_types; /* four bits each */
	uint8_t	   result_type;
	GpucolTeam team;
	uint8_t	   next_type; /* in a FOLD, the type of next, as a constant that the compiler can see */
} GpucolCall;

GPUCOL_ROW_FN int
gpucol_arg_type(GpucolCall call, int position)
{
	return (int) (call.arg_types >> (4 * position)) & 0xF;
}

/* Run a statement with a constant named type, so that the switches on it fold away. */
#define GPUCOL_WITH_TYPE(variable, ...) \
	switch (variable) \
	{ \
		GPUCOL_WORD_TYPE_CASES(__VA_ARGS__) \
		GPUCOL_TYPE_CASE(GPUCOL_DECIMAL, __VA_ARGS__) \
		GPUCOL_TYPE_CASE(GPUCOL_BYTES, __VA_ARGS__) \
	}
#define GPUCOL_WORD_TYPE_CASES(...) \
	GPUCOL_TYPE_CASE(GPUCOL_BOOL, __VA_ARGS__) \
	GPUCOL_TYPE_CASE(GPUCOL_INT2, __VA_ARGS__) \
	GPUCOL_TYPE_CASE(GPUCOL_INT4, __VA_ARGS__) \
	GPUCOL_TYPE_CASE(GPUCOL_INT8, __VA_ARGS__) \
	GPUCOL_TYPE_CASE(GPUCOL_FLOAT4, __VA_ARGS__) \
	GPUCOL_TYPE_CASE(GPUCOL_FLOAT8, __VA_ARGS__)
#define GPUCOL_TYPE_CASE(constant, ...) \
	case constant: \
	{ \
		const int type = constant; \
		__VA_ARGS__; \
		break; \
	}

/* Whether a row's arguments let a function run.  If not, *state is that of its results. */
GPUCOL_ROW_FN bool
gpucol_op_applies(int flags, const GpucolValue *args, int nargs, uint8_t *state)
{
	if (*state != GPUCOL_VALID)
		return false;
	if (flags & GPUCOL_STRICT)
	{
		GPUCOL_UNROLL
		for (int i = 0; i < nargs; i++)
			*state = args[i].state > *state ? args[i].state : *state;
	}
	return *state == GPUCOL_VALID;
}

/* One operation over the rows of a batch. */
typedef struct GpucolLaunch
{
	uint16_t   op; /* GpucolOp */
	uint16_t   nargs;
	uint32_t   nrows;
	GpucolCall call;

	/*
	 * If not NULL, rows whose byte here is not GPUCOL_VALID are out of the
	 * batch.  Their results are never used, so they need not be computed, but
	 * a span or state of theirs must still be stored: GPUCOL_NULL, empty.
	 */
	const uint8_t *row_states;
	GpucolColumn   args[GPUCOL_MAX_ARGS];
	GpucolColumn   results[GPUCOL_MAX_RESULTS];

	/*
	 * For BUILD: the room in results[0].bytes, and a zeroed counter by which
	 * rows claim it, in any order.  A row that finds none is GPUCOL_RECHECK,
	 * and the counter then ends above the capacity.
	 */
	uint32_t  capacity;
	uint64_t *used;
} GpucolLaunch;

#endif
