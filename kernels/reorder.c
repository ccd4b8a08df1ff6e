/*
 * reorder.c
 *		Number, sort and gather rows, on any device.
 */
#include "reorder.h"
#include "ops.h"
#include "passes.h"

int64_t *
gpucol_number_rows(GpucolWorkspace *space, int64_t first, uint32_t count)
{
	GpucolNumberRows args = {count, first, gpucol_allocate(space, count * sizeof(int64_t))};

	gpucol_run_pass(space, GPUCOL_PASS_NUMBER_ROWS, &args);
	return args.numbers;
}

void
gpucol_sort_pairs(GpucolWorkspace *space, uint64_t *keys, uint64_t *values, uint32_t count,
				  int key_bits)
{
	GpucolSort sort = {.nitems = count, .key_bits = key_bits};

	sort.keys = keys;
	sort.values = values;
	sort.spare_keys = gpucol_allocate(space, count * sizeof(uint64_t));
	sort.spare_values = gpucol_allocate(space, count * sizeof(uint64_t));
	gpucol_run_pass(space, GPUCOL_PASS_SORT, &sort);
	gpucol_free(space, sort.spare_keys);
	gpucol_free(space, sort.spare_values);
}

void
gpucol_gather_column(GpucolWorkspace *space, GpucolColumn from, const int64_t *positions,
					 GpucolColumn to)
{
	GpucolLaunch launch = {.op = GPUCOL_OP_GATHER, .nargs = 2, .nrows = to.nrows};

	launch.args[0] = from;
	launch.args[1] =
		(GpucolColumn){.values = (int64_t *) positions, .nrows = to.nrows, .type = GPUCOL_INT8};
	launch.results[0] = to;
	launch.results[0].bytes = from.bytes;
	launch.call.arg_types = to.type | GPUCOL_INT8 << 4;
	launch.call.result_type = to.type;
	launch.call.team = gpucol_solo();
	if (to.nrows > 0)
		space->device->run_op(space->device, &launch);
}
