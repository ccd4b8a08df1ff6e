/*
 * frame_narrow.c
 *		Remove the rows that a filter has dropped, so that later steps do not pass over them.
 */
#include "frame.h"
#include "ops.h"

/* Counting the rows makes the host wait, which only steps of this cost can repay. */
#define LEAST_COST_AHEAD 25
#define GROUPING_COST 20

/* Gathering more than one row in so many costs more than it saves. */
#define LEAST_SHRINKAGE 8

/* Of the steps up to the next filter, which gets its own chance. */
static double
cost_ahead(const GpucolProgram *program, uint32_t filter)
{
	const GpucolStep *steps = gpucol_program_steps(program);
	double			  cost = 0;

	for (uint32_t i = filter + 1; i < program->nsteps; i++)
	{
		if (steps[i].kind == GPUCOL_STEP_FILTER)
			return cost;
		if (steps[i].kind == GPUCOL_STEP_OP)
			cost += gpucol_ops[steps[i].op].cost;
	}
	return cost + (program->sink == GPUCOL_SINK_GROUPS ? GROUPING_COST : 0);
}

static GpucolColumn
narrow_column(GpucolFrame *frame, GpucolColumn column, const int64_t *positions)
{
	GpucolColumn narrow =
		gpucol_allocate_column(frame->space, column.type, frame->nrows, column.states != NULL);

	narrow.bytes = column.bytes;
	gpucol_gather_column(frame->space, column, positions, narrow);
	return narrow;
}

static void
keep_rows(GpucolFrame *frame, uint32_t filter, const int64_t *positions, uint32_t count)
{
	GpucolColumn row_states = {
		.values = frame->row_states, .nrows = frame->nrows, .type = GPUCOL_BOOL};

	frame->nrows = count;
	frame->row_states = narrow_column(frame, row_states, positions).values;
	for (uint32_t i = 0; i < frame->program.host->nsteps; i++)
	{
		GpucolVariable *variable = &frame->variables[i];

		if (variable->column.constant)
			variable->column.nrows = count;
		else if (variable->column.values != NULL && variable->last_use > filter)
			variable->column = narrow_column(frame, variable->column, positions);
	}
}

void
gpucol_frame_narrow(GpucolFrame *frame, uint32_t filter)
{
	int64_t *positions;
	uint32_t count;

	if (frame->nrows == 0 || cost_ahead(frame->program.host, filter) < LEAST_COST_AHEAD)
		return;
	positions = gpucol_frame_select(frame, 1 << GPUCOL_VALID | 1 << GPUCOL_RECHECK, &count);
	if (!gpucol_failed(frame->space) && count <= frame->nrows / LEAST_SHRINKAGE)
		keep_rows(frame, filter, positions, count);
	gpucol_free(frame->space, positions);
}
