/*
 * run_op_host.c
 *		Run an entry of the table of operations over a batch, on the CPU.
 *
 * Rows go through in blocks that fit the first-level cache.  Each argument is
 * first spread into one array for each field of a value, whatever its type, so
 * that the loop around a row function has no switch in it and never loads the
 * fields that the function ignores.
 */
#include "device.h"
#include "ops.h"

#define BLOCK_ROWS 128

/* A string of this length is worth a checkpoint of its own. */
#define LONG_STRING 8192

/* A block of an argument.  The fields that its type lacks point at zeros. */
typedef struct Argument
{
	const int64_t	 *words;
	const GpucolWide *decimals;
	const GpucolSpan *spans;
	const uint8_t	 *states;
	const uint8_t	 *bytes;

	/* For values that the column does not hold in that form. */
	union
	{
		int64_t	   words[BLOCK_ROWS];
		GpucolWide decimals[BLOCK_ROWS];
		GpucolSpan spans[BLOCK_ROWS];
	} made;
	uint8_t made_states[BLOCK_ROWS];
} Argument;

/* A block of a result, before it is narrowed to its column's type. */
typedef struct Result
{
	int64_t words[BLOCK_ROWS];
	uint8_t states[BLOCK_ROWS];
} Result;

typedef struct Block
{
	uint32_t		 first;
	uint32_t		 nrows;
	const uint8_t	*row_states;
	GpucolCheckpoint checkpoint;
} Block;

static const GpucolWide zeros[BLOCK_ROWS];

static bool
next_block(const GpucolLaunch *launch, Block *block)
{
	uint32_t left;

	if (block->checkpoint != NULL)
		block->checkpoint();
	block->first += block->nrows;
	left = launch->nrows - block->first;
	block->nrows = left < BLOCK_ROWS ? left : BLOCK_ROWS;
	block->row_states =
		launch->row_states != NULL ? launch->row_states + block->first : (const uint8_t *) zeros;
	return left > 0;
}

static void *
block_values(const GpucolColumn *column, Block block)
{
	return (uint8_t *) column->values + (size_t) block.first * gpucol_type_width(column->type);
}

GPUCOL_ROW_FN void
widen(const void *values, int type, uint32_t nrows, int64_t *restrict words)
{
	GpucolColumn column = {.values = (void *) values};

	for (uint32_t i = 0; i < nrows; i++)
		words[i] = gpucol_load_as(&column, type, i).word;
}

GPUCOL_ROW_FN void
narrow(const int64_t *restrict words, int type, uint32_t nrows, void *values)
{
	GpucolColumn column = {.values = values};

	for (uint32_t i = 0; i < nrows; i++)
		gpucol_store_as(&column, type, i, gpucol_integer(words[i]));
}

static void
repeat_constant(const GpucolColumn *column, uint32_t nrows, Argument *arg)
{
	int64_t word = gpucol_load(column, 0).word;

	memset(arg->made_states, gpucol_load_state(column, 0), nrows);
	for (uint32_t i = 0; i < nrows; i++)
	{
		if (column->type == GPUCOL_DECIMAL)
			arg->made.decimals[i] = *(const GpucolWide *) column->values;
		else if (column->type == GPUCOL_BYTES)
			arg->made.spans[i] = *(const GpucolSpan *) column->values;
		else
			arg->made.words[i] = word;
	}
}

static void
spread_argument(const GpucolColumn *column, Block block, Argument *arg)
{
	const void *values = &arg->made;
	bool		is_word = column->type != GPUCOL_DECIMAL && column->type != GPUCOL_BYTES;

	if (column->constant)
	{
		if (block.first == 0)
			repeat_constant(column, block.nrows, arg);
		arg->states = arg->made_states;
	}
	else
	{
		if (gpucol_type_width(column->type) >= sizeof(int64_t))
			values = block_values(column, block);
		else
			GPUCOL_WITH_TYPE(column->type,
							 widen(block_values(column, block), type, block.nrows, arg->made.words))
		arg->states =
			column->states != NULL ? column->states + block.first : (const uint8_t *) zeros;
	}
	arg->words = is_word ? values : zeros;
	arg->decimals = column->type == GPUCOL_DECIMAL ? values : zeros;
	arg->spans = column->type == GPUCOL_BYTES ? values : zeros;
	arg->bytes = column->bytes;
}

static void
spread_arguments(const GpucolColumn *columns, int nargs, Block block, Argument *spread)
{
	for (int arg = 0; arg < nargs; arg++)
		spread_argument(&columns[arg], block, &spread[arg]);
}

/* Decimals and spans are in their column already. */
static void
store_result(const Result *result, Block block, const GpucolColumn *column)
{
	if (column->states != NULL)
		memcpy(column->states + block.first, result->states, block.nrows);
	if (column->type != GPUCOL_DECIMAL && column->type != GPUCOL_BYTES)
		GPUCOL_WITH_TYPE(column->type,
						 narrow(result->words, type, block.nrows, block_values(column, block)))
}

GPUCOL_ROW_FN GpucolValue
argument_value(const Argument *arg, uint32_t i)
{
	GpucolValue value = {arg->words[i] | arg->decimals[i].low, arg->decimals[i].high,
						 arg->bytes + arg->spans[i].offset, arg->spans[i].len, arg->states[i]};

	return value;
}

GPUCOL_ROW_FN void
put_result(GpucolColumn column, Block block, uint32_t i, GpucolValue value, Result *result)
{
	column.states = NULL;
	result->states[i] = value.state;
	if (column.type == GPUCOL_BYTES)
		gpucol_store_as(&column, GPUCOL_BYTES, block.first + i, value);
	else if (column.type == GPUCOL_DECIMAL)
		gpucol_store_as(&column, GPUCOL_DECIMAL, block.first + i, value);
	else
		result->words[i] = value.word;
}

GPUCOL_ROW_FN GpucolCall
solo_call(const GpucolLaunch *launch)
{
	GpucolCall call = launch->call;

	call.team = gpucol_solo();
	return call;
}

/* Load a row's arguments.  False if the function is not to run, and *state is that of its results. */
GPUCOL_ROW_FN bool
load_row(const Argument *spread, int nargs, int flags, Block block, uint32_t i, GpucolValue *args,
		 uint8_t *state)
{
	GPUCOL_UNROLL
	for (int arg = 0; arg < nargs; arg++)
		args[arg] = argument_value(&spread[arg], i);
	if ((flags & GPUCOL_READS_BYTES) != 0 && args[0].len > LONG_STRING && block.checkpoint != NULL)
		block.checkpoint();
	*state = block.row_states[i] == GPUCOL_VALID ? GPUCOL_VALID : GPUCOL_NULL;
	return gpucol_op_applies(flags, args, nargs, state);
}

/* The loops are macros because a row function must be inlined into each. */
#define RUN_MAP(function, nargs, nresults, flags) \
	const GpucolCall call = solo_call(launch); \
	Argument		 spread[nargs]; \
	Result			 made[nresults] = {}; \
	GpucolColumn	 columns[nresults]; \
\
	memcpy(columns, launch->results, sizeof(columns)); \
	for (Block block = {.checkpoint = checkpoint}; next_block(launch, &block);) \
	{ \
		spread_arguments(launch->args, nargs, block, spread); \
		for (uint32_t i = 0; i < block.nrows; i++) \
		{ \
			GpucolValue args[nargs]; \
			GpucolValue results[nresults]; \
			uint8_t		state; \
			bool		applies = load_row(spread, nargs, flags, block, i, args, &state); \
\
			GPUCOL_UNROLL \
			for (int r = 0; r < (nresults); r++) \
				results[r] = gpucol_no_value(state); \
			if (applies) \
				function(call, args, results); \
			GPUCOL_UNROLL \
			for (int r = 0; r < (nresults); r++) \
				put_result(columns[r], block, i, results[r], &made[r]); \
		} \
		for (int r = 0; r < (nresults); r++) \
			store_result(&made[r], block, &launch->results[r]); \
	}

/* Where a measured result goes; NULL if it has no bytes to write. */
GPUCOL_ROW_FN uint8_t *
claim_room(const GpucolLaunch *launch, GpucolValue *result)
{
	uint64_t offset = *launch->used;

	if (result->state != GPUCOL_VALID || result->len == 0)
		return NULL;
	*launch->used += result->len;
	if (*launch->used <= launch->capacity)
		return launch->results[0].bytes + offset;
	result->state = GPUCOL_RECHECK;
	return NULL;
}

#define RUN_BUILD(function, nargs, nresults, flags) \
	const GpucolCall call = solo_call(launch); \
	Argument		 spread[nargs]; \
\
	for (Block block = {.checkpoint = checkpoint}; next_block(launch, &block);) \
	{ \
		spread_arguments(launch->args, nargs, block, spread); \
		for (uint32_t i = 0; i < block.nrows; i++) \
		{ \
			GpucolValue args[nargs]; \
			GpucolValue result = gpucol_no_value(GPUCOL_VALID); \
			GpucolValue written; \
			uint8_t	   *out; \
\
			if (load_row(spread, nargs, flags, block, i, args, &result.state)) \
				function(call, args, &result, NULL); \
			result.data = out = claim_room(launch, &result); \
			written = result; \
			if (out != NULL) \
				function(call, args, &written, out); \
			gpucol_store_as(&launch->results[0], GPUCOL_BYTES, block.first + i, result); \
		} \
	}

GPUCOL_ROW_FN void
start_fold(GpucolColumn column, int type, Block block, GpucolValue *restrict so_far)
{
	for (uint32_t i = 0; i < block.nrows; i++)
		so_far[i] = gpucol_load_as(&column, type, block.first + i);
}

GPUCOL_ROW_FN void
end_fold(const GpucolValue *restrict so_far, GpucolColumn column, int type, Block block)
{
	for (uint32_t i = 0; i < block.nrows; i++)
		gpucol_store_as(&column, type, block.first + i,
						block.row_states[i] == GPUCOL_VALID ? so_far[i] :
															  gpucol_no_value(GPUCOL_NULL));
}

#define FOLD_COLUMN(function, flags) \
	call.next_type = type; \
	for (uint32_t i = 0; i < block.nrows; i++) \
	{ \
		GpucolValue pair[2] = {so_far[i], gpucol_load_as(&column, type, block.first + i)}; \
		uint8_t		state = block.row_states[i]; \
\
		so_far[i] = gpucol_op_applies(flags, pair, 2, &state) ? \
						function(call, position, pair[0], pair[1]) : \
						gpucol_no_value(state); \
	}

#define RUN_FOLD(function, table_nargs, nresults, flags) \
	GpucolCall	call = solo_call(launch); \
	GpucolValue so_far[BLOCK_ROWS]; \
\
	for (Block block = {.checkpoint = checkpoint}; next_block(launch, &block);) \
	{ \
		GPUCOL_WITH_TYPE(launch->args[0].type, start_fold(launch->args[0], type, block, so_far)) \
		for (int position = 1; position < launch->nargs; position++) \
		{ \
			const GpucolColumn column = launch->args[position]; \
\
			GPUCOL_WITH_TYPE(column.type, FOLD_COLUMN(function, flags)) \
		} \
		GPUCOL_WITH_TYPE(launch->results[0].type, \
						 end_fold(so_far, launch->results[0], type, block)) \
	}

/* Apart from finding the rows, so that many reads of a large source are under way at once. */
GPUCOL_ROW_FN void
copy_rows(GpucolColumn source, const Result *rows, Block block, GpucolColumn result, int type)
{
	for (uint32_t i = 0; i < block.nrows; i++)
		gpucol_store_as(&result, type, block.first + i,
						rows->states[i] == GPUCOL_VALID ?
							gpucol_load_as(&source, type, (uint32_t) rows->words[i]) :
							gpucol_no_value(rows->states[i]));
}

/* It has no checkpoints: it is quick, and results are gathered into memory that no run owns yet. */
#define RUN_GATHER(function, nargs, nresults, flags) \
	const GpucolCall call = solo_call(launch); \
	Argument		 map; \
	Result			 rows; \
\
	for (Block block = {}; next_block(launch, &block);) \
	{ \
		spread_argument(&launch->args[1], block, &map); \
		for (uint32_t i = 0; i < block.nrows; i++) \
		{ \
			GpucolValue args[2] = {gpucol_integer(launch->args[0].nrows)}; \
			GpucolValue row = gpucol_no_value(GPUCOL_VALID); \
\
			if (load_row(&map, 1, flags, block, i, &args[1], &row.state)) \
				function(call, args, &row); \
			rows.words[i] = row.word; \
			rows.states[i] = row.state; \
		} \
		GPUCOL_WITH_TYPE(launch->args[0].type, \
						 copy_rows(launch->args[0], &rows, block, launch->results[0], type)) \
	}

#define DEFINE_LOOP(name, shape, function, nargs, nresults, flags, ...) \
	static void run_##name(const GpucolLaunch *launch, GpucolCheckpoint checkpoint) \
	{ \
		RUN_##shape(function, nargs, nresults, flags) \
	}
#define LOOP_NAME(name, ...) run_##name,

GPUCOL_OPS(DEFINE_LOOP)

void
gpucol_host_run_op_with(const GpucolLaunch *launch, GpucolCheckpoint checkpoint)
{
	static void (*const loops[GPUCOL_NUM_OPS])(const GpucolLaunch *,
											   GpucolCheckpoint) = {GPUCOL_OPS(LOOP_NAME)};

	loops[launch->op](launch, checkpoint);
}

void
gpucol_host_run_op(const GpucolLaunch *launch)
{
	gpucol_host_run_op_with(launch, NULL);
}
