/*
 * run_op_cuda.cu
 *		Run an entry of the table of operations over a batch, on a CUDA card.
 *
 * Each entry becomes a type, and its shape and flags choose the one kernel
 * template that is compiled for it.
 */
#include <algorithm>

#include "ops.h"
#include "run_op_strings.cuh"
#include "run_op_words.cuh"

/* A block may have 48 kB of shared memory on any card; claim_room() needs a little. */
constexpr uint32_t MAX_BUILD_STAGE = 48 * 1024 / 8 - 32;

#define DEFINE_OP(name, op_shape, op_function, op_nargs, op_nresults, op_flags, growth, cost) \
	struct Op_##name \
	{ \
		static constexpr GpucolShape shape = GPUCOL_SHAPE_##op_shape; \
		static constexpr int		 nargs = op_nargs; \
		static constexpr int		 nresults = op_nresults; \
		static constexpr int		 flags = op_flags; \
		static constexpr bool		 light = (flags & GPUCOL_LIGHT) != 0; \
\
		template <class... Args> \
		DEVICE_FN auto \
		function(Args... args) \
		{ \
			return op_function(args...); \
		} \
	};

GPUCOL_OPS(DEFINE_OP)

static bool
all_words(const GpucolColumn *columns, int count)
{
	return std::all_of(columns, columns + count, [](const GpucolColumn &column)
					   { return column.type != GPUCOL_DECIMAL && column.type != GPUCOL_BYTES; });
}

/* Enough for a warp's strings and results if the room set aside for them is any guide. */
static uint32_t
build_stage_size(const GpucolLaunch &launch)
{
	uint64_t row_size = launch.capacity / launch.nrows + 1;

	return (uint32_t) std::min<uint64_t>(MAX_BUILD_STAGE, 3 * GPUCOL_WARP_SIZE * row_size);
}

template <class... Args>
static cudaError_t
start(void (*kernel)(GpucolLaunch, Args...), uint32_t rows_per_thread, uint32_t stage_size,
	  cudaStream_t stream, const GpucolLaunch &launch, Args... args)
{
	uint32_t blocks = (launch.nrows - 1) / (BLOCK_THREADS * rows_per_thread) + 1;
	void	*params[] = {(void *) &launch, &args...};

	return cudaLaunchKernel((const void *) kernel, blocks, BLOCK_THREADS, params,
							stage_size * BLOCK_WARPS, stream);
}

template <class Op>
static auto
gather_kernel_for(uint32_t width)
{
	switch (width)
	{
		case 1:
			return gather_kernel<Op, uint8_t>;
		case 2:
			return gather_kernel<Op, uint16_t>;
		case 4:
			return gather_kernel<Op, uint32_t>;
		case 8:
			return gather_kernel<Op, uint64_t>;
		default:
			return gather_kernel<Op, GpucolWide>;
	}
}

template <class Op>
static cudaError_t
run(const GpucolLaunch &launch, GpucolCudaTuning tuning, cudaStream_t stream)
{
	if constexpr (Op::shape == GPUCOL_SHAPE_GATHER)
		return start(gather_kernel_for<Op>(gpucol_type_width(launch.args[0].type)), QUAD, 0, stream,
					 launch);
	else if constexpr (Op::shape == GPUCOL_SHAPE_BUILD)
	{
		tuning.stage_size = tuning.stage_size > 0 ? build_stage_size(launch) : 0;
		return start(build_kernel<Op>, 1, tuning.stage_size, stream, launch, tuning);
	}
	else if constexpr (Op::shape == GPUCOL_SHAPE_MAP &&
					   (Op::flags & (GPUCOL_READS_BYTES | GPUCOL_TEAMWORK)) != 0)
	{
		tuning.stage_size = (Op::flags & GPUCOL_READS_BYTES) != 0 ? tuning.stage_size : 0;
		return start(strings_kernel<Op>, 1, tuning.stage_size, stream, launch, tuning);
	}
	else
	{
		bool	 quads = Op::light && all_words(launch.args, launch.nargs) &&
						 all_words(launch.results, Op::nresults);
		uint32_t rows_per_thread = quads ? QUAD : 1;

		return start(words_kernel<Op>, rows_per_thread, 0, stream, launch, rows_per_thread);
	}
}

#define RUNNER(name, ...) run<Op_##name>,

int
gpucol_cuda_run_op_tuned(const GpucolLaunch *launch, GpucolCudaTuning tuning, void *stream)
{
	static cudaError_t (*const runners[])(const GpucolLaunch &, GpucolCudaTuning,
										  cudaStream_t) = {GPUCOL_OPS(RUNNER)};

	return launch->nrows == 0 ? cudaSuccess :
								runners[launch->op](*launch, tuning, (cudaStream_t) stream);
}

int
gpucol_cuda_run_op(const GpucolLaunch *launch, void *stream)
{
	return gpucol_cuda_run_op_tuned(launch, {GPUCOL_TEAM_LEN, GPUCOL_STAGE_SIZE}, stream);
}
