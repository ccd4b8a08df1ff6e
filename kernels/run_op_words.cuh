/*
 * run_op_words.cuh
 *		Kernels for operations that do little to each row, where memory sets the pace.
 *
 * One narrow value to a thread would leave the memory bus idle, and a switch
 * on its type would cost more than the work.  So a thread takes a quad of
 * neighbouring rows, with one wide access and one switch for each column.
 * Strings, decimals and the last few rows of a batch go one at a time.
 */
#ifndef GPUCOL_RUN_OP_WORDS_CUH
#define GPUCOL_RUN_OP_WORDS_CUH

#include "run_op_row.cuh"

constexpr int QUAD = 4;

#define WITH_WORD_TYPE(variable, ...) \
	switch (variable) \
	{ \
		GPUCOL_WORD_TYPE_CASES(__VA_ARGS__) \
		default: \
			__builtin_unreachable(); \
	}

/* How a column stores a value. */
template <int type>
using Stored = std::tuple_element_t<
	type, std::tuple<uint8_t, int16_t, int32_t, int64_t, float, int64_t, GpucolWide, GpucolSpan>>;

template <class T>
struct alignas(sizeof(T) * QUAD < GPUCOL_ALIGN ? sizeof(T) * QUAD : GPUCOL_ALIGN) Quad
{
	T rows[QUAD];
};

template <class T>
DEVICE_FN Quad<T>
read_quad(const void *array, bool constant, uint32_t first)
{
	if (constant)
	{
		T value = *(const T *) array;

		return {{value, value, value, value}};
	}
	return ((const Quad<T> *) array)[first / QUAD];
}

/* A byte for each row. */
DEVICE_FN uint32_t
read_states(const uint8_t *states, bool constant, uint32_t first)
{
	if (states == NULL)
		return GPUCOL_VALID;
	return constant ? GPUCOL_EACH_BYTE(*states) : ((const uint32_t *) states)[first / QUAD];
}

template <int type>
DEVICE_FN void
load_quad(const GpucolColumn &column, uint32_t first, Quad<GpucolValue> &values)
{
	uint32_t		   states = read_states(column.states, column.constant, first);
	Quad<Stored<type>> stored = read_quad<Stored<type>>(column.values, column.constant, first);
	GpucolColumn	   registers = {&stored};

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		values.rows[i] = gpucol_load_as(&registers, type, i);
		values.rows[i].state = (uint8_t) (states >> (8 * i));
	}
}

template <int type>
DEVICE_FN void
store_quad(const GpucolColumn &column, uint32_t first, const Quad<GpucolValue> &values)
{
	uint32_t		   states = 0;
	Quad<Stored<type>> stored;
	GpucolColumn	   registers = {&stored};

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		gpucol_store_as(&registers, type, i, values.rows[i]);
		states |= (uint32_t) values.rows[i].state << (8 * i);
	}
	((Quad<Stored<type>> *) column.values)[first / QUAD] = stored;
	if (column.states != NULL)
		((uint32_t *) column.states)[first / QUAD] = states;
}

template <class Op>
DEVICE_FN void
map_quad(const GpucolLaunch &launch, uint32_t first)
{
	uint32_t		  row_states = read_states(launch.row_states, false, first);
	Quad<GpucolValue> args[Op::nargs];
	Quad<GpucolValue> results[Op::nresults];

	GPUCOL_UNROLL
	for (int arg = 0; arg < Op::nargs; arg++)
		WITH_WORD_TYPE(launch.args[arg].type, load_quad<type>(launch.args[arg], first, args[arg]))

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		Row<Op> row;

		GPUCOL_UNROLL
		for (int arg = 0; arg < Op::nargs; arg++)
			row.args[arg] = args[arg].rows[i];
		row.admit((uint8_t) (row_states >> (8 * i)));
		if (row.applies)
			row.run(launch, gpucol_solo());
		GPUCOL_UNROLL
		for (int r = 0; r < Op::nresults; r++)
			results[r].rows[i] = row.results[r];
	}

	GPUCOL_UNROLL
	for (int r = 0; r < Op::nresults; r++)
		WITH_WORD_TYPE(launch.results[r].type,
					   store_quad<type>(launch.results[r], first, results[r]))
}

template <class Op>
DEVICE_FN GpucolValue
fold_in(const GpucolLaunch &launch, int position, int type, GpucolValue so_far, GpucolValue next)
{
	GpucolCall	call = call_of(launch, gpucol_solo());
	GpucolValue pair[2] = {so_far, next};
	uint8_t		state = GPUCOL_VALID;

	call.next_type = (uint8_t) type;
	return gpucol_op_applies(Op::flags, pair, 2, &state) ?
			   Op::function(call, position, so_far, next) :
			   gpucol_no_value((GpucolState) state);
}

template <class Op, int type>
DEVICE_FN void
fold_in_quad(const GpucolLaunch &launch, int position, uint32_t first, Quad<GpucolValue> &so_far)
{
	Quad<GpucolValue> next;

	load_quad<type>(launch.args[position], first, next);
	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
		so_far.rows[i] = fold_in<Op>(launch, position, type, so_far.rows[i], next.rows[i]);
}

template <class Op>
DEVICE_FN void
fold_quad(const GpucolLaunch &launch, uint32_t first)
{
	uint32_t		  row_states = read_states(launch.row_states, false, first);
	Quad<GpucolValue> so_far;

	WITH_WORD_TYPE(launch.args[0].type, load_quad<type>(launch.args[0], first, so_far))
	GPUCOL_NO_UNROLL
	for (int position = 1; position < launch.nargs; position++)
		WITH_WORD_TYPE(launch.args[position].type,
					   fold_in_quad<Op, type>(launch, position, first, so_far))
	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		if ((uint8_t) (row_states >> (8 * i)) != GPUCOL_VALID)
			so_far.rows[i].state = GPUCOL_NULL;
	}
	WITH_WORD_TYPE(launch.results[0].type, store_quad<type>(launch.results[0], first, so_far))
}

template <class Op>
DEVICE_FN void
fold_row(const GpucolLaunch &launch, uint32_t index)
{
	GpucolValue so_far = gpucol_no_value(GPUCOL_NULL);

	if (row_state(launch, index) == GPUCOL_VALID)
	{
		so_far = gpucol_load(&launch.args[0], index);
		GPUCOL_NO_UNROLL
		for (int position = 1; position < launch.nargs; position++)
		{
			const GpucolColumn *column = &launch.args[position];

			GPUCOL_WITH_TYPE(column->type,
							 so_far = fold_in<Op>(launch, position, type, so_far,
												  gpucol_load_as(column, type, index)))
		}
	}
	gpucol_store(&launch.results[0], index, so_far);
}

/* For MAP and FOLD.  rows_per_thread is 1, or QUAD if every column holds words. */
template <class Op>
static __global__ void
__launch_bounds__(BLOCK_THREADS)
	words_kernel(const __grid_constant__ GpucolLaunch launch, uint32_t rows_per_thread)
{
	uint32_t first = thread_index() * rows_per_thread;
	uint32_t count = first < launch.nrows ? min(launch.nrows - first, rows_per_thread) : 0;

	if constexpr (Op::light)
	{
		if (count == QUAD)
		{
			if constexpr (Op::shape == GPUCOL_SHAPE_FOLD)
				fold_quad<Op>(launch, first);
			else
				map_quad<Op>(launch, first);
			return;
		}
	}
	GPUCOL_NO_UNROLL
	for (uint32_t index = first; index < first + count; index++)
	{
		if constexpr (Op::shape == GPUCOL_SHAPE_FOLD)
			fold_row<Op>(launch, index);
		else
		{
			Row<Op> row(launch, index);

			if (row.applies)
				row.run(launch, gpucol_solo());
			row.store(launch, index);
		}
	}
}

/* A streaming load, which leaves the cache to what is read at random. */
template <int type>
DEVICE_FN GpucolValue
load_once(const GpucolColumn &column, uint32_t row)
{
	Stored<type> stored =
		__ldcs((const Stored<type> *) column.values + (column.constant ? 0 : row));
	GpucolColumn registers = {&stored};
	GpucolValue	 value = gpucol_load_as(&registers, type, 0);

	value.state = gpucol_load_state(&column, row);
	return value;
}

/* A thread's rows lie a block apart, so that a map in order reads whole lines of the source. */
template <class Op, class T>
static __global__ void
__launch_bounds__(BLOCK_THREADS) gather_kernel(const __grid_constant__ GpucolLaunch launch)
{
	const GpucolColumn &source = launch.args[0];
	const GpucolColumn &map = launch.args[1];
	uint32_t			first = blockIdx.x * BLOCK_THREADS * QUAD + threadIdx.x;
	uint32_t			indexes[QUAD];
	GpucolValue			positions[QUAD];
	T					values[QUAD];
	uint8_t				states[QUAD];

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		indexes[i] = min(first + i * BLOCK_THREADS, launch.nrows - 1);
		states[i] = row_state(launch, indexes[i]);
	}
	WITH_WORD_TYPE(map.type, GPUCOL_UNROLL for (int i = 0; i < QUAD; i++) positions[i] =
								 load_once<type>(map, indexes[i]))

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		Row<Op> row;

		row.args[0] = gpucol_integer(source.nrows);
		row.args[1] = positions[i];
		row.admit(states[i]);
		if (row.applies)
			row.run(launch, gpucol_solo());
		states[i] = row.results[0].state;
		values[i] = T{};
		if (states[i] == GPUCOL_VALID)
		{
			uint32_t from = source.constant ? 0 : (uint32_t) row.results[0].word;

			values[i] = ((const T *) source.values)[from];
			states[i] = gpucol_load_state(&source, from);
		}
	}

	GPUCOL_UNROLL
	for (int i = 0; i < QUAD; i++)
	{
		if (first + i * BLOCK_THREADS >= launch.nrows)
			break;
		((T *) launch.results[0].values)[indexes[i]] = states[i] == GPUCOL_VALID ? values[i] : T{};
		if (launch.results[0].states != NULL)
			launch.results[0].states[indexes[i]] = states[i];
	}
}

#endif
