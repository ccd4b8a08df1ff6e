/*
 * accumulate.cuh
 *		The accumulating kernel, which keeps hot groups out of global memory.
 *
 * Each block has a direct-mapped cache of accumulators in shared memory.  The
 * first group to reach a line keeps it, which is likely to be a frequent one;
 * groups that lose go straight to global memory, where they seldom meet.
 * Before that, a thread combines its terms for as long as the group stays the same.
 */
#ifndef GPUCOL_ACCUMULATE_CUH
#define GPUCOL_ACCUMULATE_CUH

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "op.h"
#include "pass_accumulate.h"

namespace gpucol_accumulating
{
constexpr uint32_t cache_lines = 2048;
constexpr uint32_t block_threads = 512;
constexpr uint32_t rows_in_flight = 4;
constexpr int	   no_argument = -1; /* in place of a GpucolType */
/* Enough rows for a block to repay clearing and flushing its cache, yet blocks for all of a card. */
constexpr uint32_t least_block_rows = 4096;
constexpr uint32_t most_blocks = 528;

struct Cache
{
	uint32_t groups[cache_lines];
	uint64_t low[cache_lines];
	uint64_t high[cache_lines];
};

/* What a thread has taken in for one group, and not passed on. */
struct Held
{
	uint32_t group = GPUCOL_NO_GROUP;
	uint64_t low = 0;
	uint64_t high = 0;
};

/* Shared memory adds 32 bits in hardware, but 64 only by retrying, which is slow for a hot group. */
__device__ __forceinline__ void
add_in_halves(uint64_t *low, uint64_t *high, const Held &held)
{
	uint64_t carry = 0;

#pragma unroll
	for (int i = 0; i < 4; i++)
	{
		uint32_t *half = reinterpret_cast<uint32_t *>(i < 2 ? low : high) + i % 2;

		carry += static_cast<uint32_t>((i < 2 ? held.low : held.high) >> 32 * (i % 2));
		if (static_cast<uint32_t>(carry) != 0)
			carry += atomicAdd(half, static_cast<uint32_t>(carry));
		carry >>= 32;
	}
}

template <int Kind>
__device__ __forceinline__ void
pass_on(const GpucolAccumulate &args, Cache &cache, Held held)
{
	uint32_t line = held.group % cache_lines;
	uint32_t owner;

	if (held.group == GPUCOL_NO_GROUP)
		return;
	if (Kind == GPUCOL_SUM_FLOAT)
	{
		/* Floats cannot be added in halves, so a warp adds its terms of a group first. */
		namespace cg = cooperative_groups;
		auto peers = cg::labeled_partition(cg::coalesced_threads(), static_cast<int>(held.group));

		held.low = __double_as_longlong(
			cg::reduce(peers, __longlong_as_double(held.low), cg::plus<double>()));
		if (peers.thread_rank() != 0)
			return;
	}

	/* A line that has an owner keeps it. */
	owner = *static_cast<volatile uint32_t *>(&cache.groups[line]);
	if (owner == GPUCOL_NO_GROUP)
		owner = atomicCAS(&cache.groups[line], GPUCOL_NO_GROUP, held.group);
	if (owner != held.group && owner != GPUCOL_NO_GROUP)
		gpucol_accumulate(Kind, &args.low[held.group], &args.high[held.group], held.low, held.high);
	else if (Kind == GPUCOL_SUM && args.accumulator.term == GPUCOL_TERM_ONE)
		atomicAdd(reinterpret_cast<uint32_t *>(&cache.low[line]), static_cast<uint32_t>(held.low));
	else if (Kind == GPUCOL_SUM || Kind == GPUCOL_SUM_WIDE)
		add_in_halves(&cache.low[line], &cache.high[line], held);
	else
		gpucol_accumulate(Kind, &cache.low[line], nullptr, held.low, 0);
}

template <int Kind>
__device__ __forceinline__ void
take_in(Held &held, uint64_t term)
{
	if (Kind == GPUCOL_MAXIMUM)
		held.low = max(held.low, term);
	else if (Kind == GPUCOL_SUM_FLOAT)
		held.low =
			__double_as_longlong(__longlong_as_double(held.low) + __longlong_as_double(term));
	else
		held.low += term;
	if (Kind == GPUCOL_SUM_WIDE)
		held.high += (static_cast<int64_t>(term) >> 63) + (held.low < term);
}

/* All loads come before any branch on the type or the term, so that they are under way together. */
template <int Type>
__device__ __forceinline__ void
load_terms(const GpucolAccumulate &args, uint32_t first, uint32_t end, uint32_t *groups,
		   uint64_t *terms)
{
	GpucolValue values[rows_in_flight];

#pragma unroll
	for (uint32_t i = 0; i < rows_in_flight; i++)
	{
		uint32_t row = min(first + i * block_threads, end - 1);

		values[i] = Type == no_argument ? gpucol_integer(0) :
										  gpucol_load_as(&args.rows.argument, Type, row);
		groups[i] = gpucol_group_of(&args.rows, row);
	}
#pragma unroll
	for (uint32_t i = 0; i < rows_in_flight; i++)
		terms[i] = groups[i] == GPUCOL_NO_GROUP || first + i * block_threads >= end ?
					   0 :
					   gpucol_term(Type == no_argument ? GPUCOL_TERM_ONE : args.accumulator.term,
								   Type, values[i]);
}

/* A block's rows are neighbours, which in a log often share a group. */
template <int Kind, int Type>
__global__ void
__launch_bounds__(block_threads)
	accumulate(const __grid_constant__ GpucolAccumulate args, uint32_t block_rows)
{
	__shared__ Cache cache;
	uint32_t		 end = min((blockIdx.x + 1) * block_rows, args.nitems);
	Held			 held;

	for (uint32_t line = threadIdx.x; line < cache_lines; line += block_threads)
	{
		cache.groups[line] = GPUCOL_NO_GROUP;
		cache.low[line] = cache.high[line] = 0;
	}
	__syncthreads();

	for (uint32_t first = blockIdx.x * block_rows + threadIdx.x; first < end;
		 first += rows_in_flight * block_threads)
	{
		uint32_t groups[rows_in_flight];
		uint64_t terms[rows_in_flight];

		load_terms<Type>(args, first, end, groups, terms);
#pragma unroll
		for (uint32_t i = 0; i < rows_in_flight; i++)
		{
			if (terms[i] == 0)
				continue;
			if (groups[i] != held.group)
			{
				pass_on<Kind>(args, cache, held);
				held = Held{groups[i]};
			}
			take_in<Kind>(held, terms[i]);
		}
	}
	pass_on<Kind>(args, cache, held);
	__syncthreads();

	for (uint32_t line = threadIdx.x; line < cache_lines; line += block_threads)
	{
		uint32_t group = cache.groups[line];

		if (group != GPUCOL_NO_GROUP)
			gpucol_accumulate(Kind, &args.low[group], &args.high[group], cache.low[line],
							  cache.high[line]);
	}
}

template <int Type>
auto
kernel_for(int kind)
{
	/* In the order of GpucolAccumulatorKind. */
	void (*const kernels[])(GpucolAccumulate, uint32_t) = {
		accumulate<GPUCOL_SUM, Type>, accumulate<GPUCOL_SUM_WIDE, Type>,
		accumulate<GPUCOL_SUM_FLOAT, Type>, accumulate<GPUCOL_MAXIMUM, Type>};

	return kernels[kind];
}
} // namespace gpucol_accumulating

inline cudaError_t
gpucol_launch_accumulate(const GpucolAccumulate &args, cudaStream_t stream)
{
	using namespace gpucol_accumulating;
	auto	 kernel = kernel_for<no_argument>(args.accumulator.kind);
	uint32_t block_rows =
		max((args.nitems / most_blocks / block_threads + 1) * block_threads, least_block_rows);
	uint32_t blocks = (args.nitems + block_rows - 1) / block_rows;

	if (args.accumulator.term != GPUCOL_TERM_ONE)
		GPUCOL_WITH_TYPE(args.rows.argument.type, kernel = kernel_for<type>(args.accumulator.kind))
	if (blocks > 0)
		kernel<<<blocks, block_threads, 0, stream>>>(args, block_rows);
	return cudaGetLastError();
}

#endif
