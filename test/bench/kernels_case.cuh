/*
 * kernels_case.cuh
 *		One operation over columns that are on both the host and the card: run, check and time it.
 */
#ifndef GPUCOL_KERNELS_CASE_CUH
#define GPUCOL_KERNELS_CASE_CUH

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <thread>
#include <vector>

#include "ops.h"
#include "run_op_cuda.h"

constexpr GpucolCudaTuning DEFAULT_TUNING = {GPUCOL_TEAM_LEN, GPUCOL_STAGE_SIZE};

static void
require(int error)
{
	if (error == cudaSuccess)
		return;
	fprintf(stderr, "CUDA: %s\n", cudaGetErrorString((cudaError_t) error));
	exit(EXIT_FAILURE);
}

/* Call work(first, count) for slices of the rows, on all cores. */
template <class Work>
static void
in_slices(uint32_t nrows, Work work)
{
	constexpr uint32_t		 slice = 1 << 16;
	std::atomic<uint32_t>	 next(0);
	std::vector<std::thread> threads(std::min(std::thread::hardware_concurrency(), nrows / slice));
	auto					 drain = [&]
	{
		for (uint32_t first; (first = next.fetch_add(slice)) < nrows;)
			work(first, std::min(slice, nrows - first));
	};

	for (auto &thread : threads)
		thread = std::thread(drain);
	drain();
	for (auto &thread : threads)
		thread.join();
}

/* The median time of a call that queues work for the card.  Calls in a row hide the launch. */
template <class Queue>
static double
seconds_of(Queue queue, int calls = 5)
{
	constexpr int repeats = 5;
	float		  times[repeats];
	cudaEvent_t	  start;
	cudaEvent_t	  stop;

	require(cudaEventCreate(&start));
	require(cudaEventCreate(&stop));
	for (float &time : times)
	{
		if (calls > 1)
			queue();
		require(cudaEventRecord(start));
		for (int i = 0; i < calls; i++)
			queue();
		require(cudaEventRecord(stop));
		require(cudaEventSynchronize(stop));
		require(cudaEventElapsedTime(&time, start, stop));
	}
	require(cudaEventDestroy(start));
	require(cudaEventDestroy(stop));
	std::sort(times, times + repeats);
	return times[repeats / 2] / 1e3 / calls;
}

/* The same bytes on both sides.  The card's start as rubbish, which shows rows left unwritten. */
struct Mirror
{
	size_t					 size = 0;
	std::shared_ptr<uint8_t> host;
	std::shared_ptr<uint8_t> card;

	Mirror() = default;

	explicit Mirror(size_t size) : size(size)
	{
		size_t	 padded = GPUCOL_ALIGN_UP(size + (size == 0));
		uint8_t *memory;

		require(cudaMalloc(&memory, padded));
		require(cudaMemset(memory, 0xA5, padded));
		card.reset(memory, cudaFree);
		host.reset((uint8_t *) aligned_alloc(GPUCOL_ALIGN, padded), free);
	}

	uint8_t *
	side(bool on_card) const
	{
		return on_card ? card.get() : host.get();
	}

	void
	send(bool to_card) const
	{
		if (size > 0)
			require(cudaMemcpy(side(to_card), side(!to_card), size, cudaMemcpyDefault));
	}
};

struct Column
{
	GpucolType type;
	uint32_t   nrows;
	Mirror	   values;
	Mirror	   states;
	Mirror	   bytes;
	bool	   constant = false;

	Column(GpucolType type, uint32_t nrows, bool with_states)
		: type(type), nrows(nrows), values((size_t) nrows * gpucol_type_width(type)),
		  states(with_states ? Mirror(nrows) : Mirror())
	{
	}

	GpucolColumn
	view(bool on_card) const
	{
		return {values.side(on_card), states.side(on_card),
				bytes.side(on_card),  nrows,
				(uint8_t) type,		  constant};
	}

	const Column &
	send(bool to_card) const
	{
		values.send(to_card);
		states.send(to_card);
		bytes.send(to_card);
		return *this;
	}
};

static bool
same_value(int type, GpucolValue a, GpucolValue b)
{
	if (a.state != GPUCOL_VALID || b.state != GPUCOL_VALID)
		return a.state == b.state && a.len == 0;
	if (type == GPUCOL_BYTES)
		return a.len == b.len && (a.data == b.data || memcmp(a.data, b.data, a.len) == 0);
	return a.word == b.word && a.high == b.high;
}

class Case
{
public:
	Case(GpucolOp op, int64_t option, std::vector<Column> arguments, GpucolType result_type)
		: op(op), info(gpucol_ops[op]), option(option), args(std::move(arguments)),
		  used(sizeof(uint64_t))
	{
		bool needs_states = (info.flags & (GPUCOL_NEVER_NULL | GPUCOL_TOTAL)) == 0;

		for (const Column &arg : args)
		{
			nrows = arg.constant ? nrows : arg.nrows;
			room_needed += arg.bytes.size;
			needs_states |= arg.states.size > 0;
		}
		for (int r = 0; r < info.nresults; r++)
			results.emplace_back(result_type, nrows, needs_states);
		room_needed = gpucol_most_built(info.growth, args[0].bytes.size, room_needed, nrows);
		if (info.shape == GPUCOL_SHAPE_BUILD)
			results[0].bytes = Mirror(room_needed);
	}

	const char *
	name() const
	{
		return info.name;
	}

	void
	filter(Mirror states)
	{
		row_states = std::move(states);
		for (Column &result : results)
			result.states = Mirror(nrows);
	}

	/* As the engine has it for a GATHER whose rows cannot be NULL. */
	Case &
	without_states()
	{
		results[0].states = Mirror();
		return *this;
	}

	/* Give a BUILD too little room.  Any row may then be left to PostgreSQL, but none be wrong. */
	void
	cramp()
	{
		results[0].bytes = Mirror(4 * nrows);
	}

	void
	queue(GpucolCudaTuning tuning) const
	{
		GpucolLaunch launch = launch_on(true);

		if (info.shape == GPUCOL_SHAPE_BUILD)
			require(cudaMemsetAsync(launch.used, 0, sizeof(uint64_t)));
		require(gpucol_cuda_run_op_tuned(&launch, tuning, NULL));
	}

	/* Run on the card, and compare every row with the CPU's. */
	bool
	agrees(GpucolCudaTuning tuning) const
	{
		std::atomic<bool> same(true);

		for (const Column &result : results)
			require(cudaMemset(result.values.card.get(), 0xA5, result.values.size));
		queue(tuning);
		require(cudaDeviceSynchronize());
		used.send(false);
		for (const Column &result : results)
			result.send(false);
		in_slices(nrows,
				  [&](uint32_t first, uint32_t count)
				  {
					  if (!slice_agrees(first, count))
						  same = false;
				  });
		return same;
	}

	/* Of the columns in and out, after agrees().  A gather moves spans, and leaves their bytes. */
	double
	bytes_moved() const
	{
		size_t total = info.shape == GPUCOL_SHAPE_BUILD ? *(uint64_t *) used.host.get() : 0;

		for (const Column &arg : args)
			total += arg.values.size + arg.states.size +
					 (info.shape == GPUCOL_SHAPE_GATHER ? 0 : arg.bytes.size);
		for (const Column &result : results)
			total += result.values.size + result.states.size;
		return (double) total;
	}

private:
	GpucolOp			op;
	GpucolOpInfo		info;
	int64_t				option;
	uint32_t			nrows = 0;
	std::vector<Column> args;
	std::vector<Column> results;
	Mirror				used;
	Mirror				row_states;
	size_t				room_needed = 0;

	GpucolLaunch
	launch_on(bool on_card) const
	{
		GpucolLaunch launch = {(uint16_t) op, (uint16_t) args.size(), nrows};

		launch.call.option = option;
		launch.call.result_type = results[0].type;
		launch.row_states = row_states.side(on_card);
		for (size_t i = 0; i < args.size(); i++)
		{
			launch.args[i] = args[i].view(on_card);
			launch.call.arg_types |= (uint64_t) args[i].type << (4 * i);
		}
		for (size_t r = 0; r < results.size(); r++)
		{
			launch.results[r] = results[r].view(on_card);
			if (info.shape != GPUCOL_SHAPE_BUILD)
				launch.results[r].bytes = launch.args[0].bytes;
		}
		launch.capacity = (uint32_t) results[0].bytes.size;
		launch.used = (uint64_t *) used.side(on_card);
		return launch;
	}

	bool
	slice_agrees(uint32_t first, uint32_t count) const
	{
		const GpucolLaunch			  found = launch_on(false);
		GpucolLaunch				  expected = found;
		std::unique_ptr<GpucolWide[]> values(new GpucolWide[results.size() * count]);
		std::unique_ptr<uint8_t[]>	  states(new uint8_t[results.size() * count]);
		std::unique_ptr<uint8_t[]>	  bytes(new uint8_t[room_needed]);
		uint64_t					  bytes_used = 0;
		bool cramped = info.shape == GPUCOL_SHAPE_BUILD && found.capacity < room_needed;

		expected.nrows = count;
		expected.capacity = (uint32_t) room_needed;
		expected.used = &bytes_used;
		expected.row_states += found.row_states != NULL ? first : 0;
		for (size_t i = info.shape == GPUCOL_SHAPE_GATHER; i < args.size(); i++)
		{
			GpucolColumn &arg = expected.args[i];
			size_t		  skipped = arg.constant ? 0 : first;

			arg.values = (uint8_t *) arg.values + skipped * gpucol_type_width(arg.type);
			arg.states += arg.states != NULL ? skipped : 0;
		}
		for (size_t r = 0; r < results.size(); r++)
		{
			expected.results[r].values = &values[r * count];
			expected.results[r].states = &states[r * count];
		}
		if (info.shape == GPUCOL_SHAPE_BUILD)
			expected.results[0].bytes = bytes.get();
		gpucol_host_run_op(&expected);

		for (size_t r = 0; r < results.size(); r++)
		{
			for (uint32_t row = 0; row < count; row++)
			{
				GpucolValue value = gpucol_load(&found.results[r], first + row);

				if (!(cramped && value.state == GPUCOL_RECHECK) &&
					!same_value(results[r].type, value, gpucol_load(&expected.results[r], row)))
					return false;
			}
		}
		return true;
	}
};

#endif
