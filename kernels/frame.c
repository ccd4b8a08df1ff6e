/*
 * frame.c
 *		Run a program's steps over one batch of rows.
 */
#include "frame.h"
#include "ops.h"
#include "passes.h"

#define MAX_BUILT_BYTES ((uint64_t) INT32_MAX)

/*
 * The strings that a frame has built and still needs may be this many times its
 * input, within bounds.  Rows that find no room are left to PostgreSQL, which
 * needs it for only one at a time.
 */
#define ROOM_FACTOR 32
#define ROOM_PER_ROW 64
#define LEAST_ROOM ((uint64_t) 64 << 20)
#define MOST_ROOM ((uint64_t) 8 << 30)

static void
trace_origins(GpucolFrame *frame)
{
	const GpucolStep *steps = gpucol_program_steps(frame->program.host);

	for (uint32_t i = 0; i < frame->program.host->nsteps; i++)
	{
		GpucolVariable *variable = &frame->variables[i];
		GpucolVariable *origin;
		bool			builds =
			steps[i].kind == GPUCOL_STEP_OP && gpucol_ops[steps[i].op].shape == GPUCOL_SHAPE_BUILD;
		bool is_piece = steps[i].type == GPUCOL_BYTES && steps[i].nargs > 0 && !builds;

		variable->origin = is_piece ? frame->variables[steps[i].args[0]].origin : i;
		origin = &frame->variables[variable->origin];
		if (variable->last_use > origin->bytes_last_use)
			origin->bytes_last_use = variable->last_use;
	}
}

bool
gpucol_frame_init(GpucolFrame *frame, GpucolWorkspace *space, GpucolLoadedProgram program,
				  uint32_t nrows)
{
	const GpucolStep *steps = gpucol_program_steps(program.host);
	uint32_t		  nsteps = program.host->nsteps;

	*frame = (GpucolFrame){.space = space, .program = program, .nrows = nrows};
	frame->variables = gpucol_allocate_host(space, nsteps * sizeof(GpucolVariable));
	if (frame->variables == NULL)
		return false;

	for (uint32_t i = 0; i < nsteps; i++)
	{
		for (int arg = 0; arg < steps[i].nargs; arg++)
			frame->variables[steps[i].args[arg]].last_use = i;
	}
	for (uint32_t i = 0; i < program.host->noutputs; i++)
		frame->variables[gpucol_program_outputs(program.host)[i]].last_use = nsteps;
	for (uint32_t i = 0; i < program.host->nranks; i++)
		frame->variables[program.host->ranks[i]].last_use = nsteps;
	trace_origins(frame);
	return true;
}

bool
gpucol_frame_bind_columns(GpucolFrame *frame, const GpucolColumn *columns, uint64_t nbytes)
{
	const GpucolStep *steps = gpucol_program_steps(frame->program.host);

	for (uint32_t i = 0; i < frame->program.host->nsteps; i++)
	{
		GpucolVariable *variable = &frame->variables[i];

		if (steps[i].kind == GPUCOL_STEP_INPUT)
		{
			variable->column = columns[steps[i].option];
			variable->max_bytes = variable->column.type == GPUCOL_BYTES ? nbytes : 0;
			variable->may_recheck = variable->column.states != NULL;
		}
		else if (steps[i].kind == GPUCOL_STEP_ROW_ID)
			variable->column =
				(GpucolColumn){.values = gpucol_number_rows(frame->space, 0, frame->nrows),
							   .nrows = frame->nrows,
							   .type = GPUCOL_INT8};
	}
	return !gpucol_failed(frame->space);
}

static void
bind_constant(GpucolFrame *frame, const GpucolStep *step, GpucolVariable *variable)
{
	GpucolColumn known =
		gpucol_constant_view((const uint8_t *) frame->program.host + step->option, step->type);
	GpucolValue value = gpucol_load(&known, 0);

	variable->column =
		gpucol_constant_view((const uint8_t *) frame->program.device + step->option, step->type);
	variable->column.nrows = frame->nrows;
	if (value.state == GPUCOL_VALID)
		variable->column.states = NULL;
	variable->may_recheck = value.state == GPUCOL_RECHECK;
	variable->max_bytes = (uint64_t) value.len * frame->nrows;
}

/* Pass the arguments, and work out what is known of the results without looking at a row. */
static GpucolVariable
pass_arguments(const GpucolFrame *frame, const GpucolStep *step, GpucolLaunch *launch,
			   bool *needs_states)
{
	const GpucolOpInfo *info = &gpucol_ops[step->op];
	GpucolVariable		result = {};
	bool				any_states = false;

	for (int i = 0; i < step->nargs; i++)
	{
		const GpucolVariable *arg = &frame->variables[step->args[i]];

		launch->args[i] = arg->column;
		launch->call.arg_types |= (uint64_t) arg->column.type << (4 * i);
		any_states |= arg->column.states != NULL;
		result.may_recheck |= arg->may_recheck;
		if (i == 0 || info->shape == GPUCOL_SHAPE_BUILD)
			result.max_bytes += arg->max_bytes;
	}

	if (info->shape == GPUCOL_SHAPE_BUILD)
		result.max_bytes =
			gpucol_most_built(info->growth, frame->variables[step->args[0]].max_bytes,
							  result.max_bytes, frame->nrows);
	if (result.max_bytes > MAX_BUILT_BYTES)
		result.max_bytes = MAX_BUILT_BYTES;
	if (step->type != GPUCOL_BYTES)
		result.max_bytes = 0;
	result.may_recheck |= (info->flags & (GPUCOL_TOTAL | GPUCOL_NEVER_NULL)) == 0 ||
						  info->shape == GPUCOL_SHAPE_BUILD;
	*needs_states = result.may_recheck || (any_states && (info->flags & GPUCOL_NEVER_NULL) == 0);
	return result;
}

static void
run_op(GpucolFrame *frame, const GpucolStep *step, GpucolVariable *results)
{
	const GpucolOpInfo *info = &gpucol_ops[step->op];
	GpucolLaunch		launch = {.op = step->op,
								  .nargs = step->nargs,
								  .nrows = frame->nrows,
								  .row_states = frame->row_states};
	bool				needs_states;
	GpucolVariable		result = pass_arguments(frame, step, &launch, &needs_states);
	uint8_t			   *bytes = launch.args[0].bytes;

	launch.call.option = step->option;
	launch.call.result_type = step->type;
	launch.call.team = gpucol_solo();
	if (info->shape == GPUCOL_SHAPE_BUILD)
	{
		/* The bound is often far too high, so no step takes all that is left. */
		if (result.max_bytes > frame->room / 2)
			result.max_bytes = frame->room / 2;
		frame->room -= result.max_bytes;
		results[0].built = launch.capacity = (uint32_t) result.max_bytes;
		launch.used = gpucol_allocate_zeroed(frame->space, sizeof(uint64_t));
		bytes = gpucol_allocate(frame->space, launch.capacity);
	}

	for (int i = 0; i < info->nresults; i++)
	{
		launch.results[i] =
			gpucol_allocate_column(frame->space, step->type, frame->nrows, needs_states);
		launch.results[i].bytes = bytes;
		results[i].column = launch.results[i];
		results[i].max_bytes = result.max_bytes;
		results[i].may_recheck = result.may_recheck;
	}
	if (frame->nrows > 0)
		frame->space->device->run_op(frame->space->device, &launch);
}

static void
require_row_states(GpucolFrame *frame)
{
	if (frame->row_states == NULL)
		frame->row_states = gpucol_allocate_zeroed(frame->space, frame->nrows);
}

static void
test_rows(GpucolFrame *frame, GpucolVariable *variable, bool filter)
{
	GpucolTestRows args = {(frame->nrows + GPUCOL_ROWS_IN_A_WORD - 1) / GPUCOL_ROWS_IN_A_WORD,
						   filter, variable->column, NULL};

	if (!filter && !variable->may_recheck)
		return;
	require_row_states(frame);
	args.row_states = frame->row_states;
	gpucol_run_pass(frame->space, GPUCOL_PASS_TEST_ROWS, &args);
	frame->may_recheck |= variable->may_recheck;
	variable->may_recheck = false;
}

static void
free_if_last_use(GpucolFrame *frame, uint32_t column, uint32_t step)
{
	GpucolVariable *variable = &frame->variables[column];
	GpucolVariable *origin = &frame->variables[variable->origin];

	if (variable->last_use != step ||
		gpucol_program_steps(frame->program.host)[column].kind == GPUCOL_STEP_CONSTANT)
		return;
	gpucol_free(frame->space, variable->column.values);
	variable->column.values = NULL;
	if (origin->bytes_last_use == step && origin->built > 0)
	{
		gpucol_free(frame->space, origin->column.bytes);
		frame->room += origin->built;
		origin->built = 0;
	}
}

static void
run_step(GpucolFrame *frame, uint32_t index)
{
	const GpucolStep *step = &gpucol_program_steps(frame->program.host)[index];
	GpucolVariable	 *variables = frame->variables;

	if (step->kind == GPUCOL_STEP_CONSTANT)
		bind_constant(frame, step, &variables[index]);
	else if (step->kind == GPUCOL_STEP_OP)
		run_op(frame, step, &variables[index]);
	else if (step->kind == GPUCOL_STEP_FILTER || step->kind == GPUCOL_STEP_REQUIRE)
		test_rows(frame, &variables[step->args[0]], step->kind == GPUCOL_STEP_FILTER);

	for (int i = 0; i < step->nargs; i++)
		free_if_last_use(frame, step->args[i], index);
	if (step->kind == GPUCOL_STEP_FILTER && frame->may_narrow)
		gpucol_frame_narrow(frame, index);
}

static void
keep_top_rows(GpucolFrame *frame)
{
	const GpucolProgram *program = frame->program.host;

	for (uint32_t i = 0; i < program->nranks; i++)
		test_rows(frame, &frame->variables[program->ranks[i]], false);
	require_row_states(frame);
	gpucol_frame_keep_top(frame);
}

static uint64_t
room_for_strings(const GpucolFrame *frame)
{
	uint64_t room = 0;

	for (uint32_t i = 0; i < frame->program.host->nsteps; i++)
	{
		if (frame->variables[i].max_bytes > room)
			room = frame->variables[i].max_bytes;
	}
	room = ROOM_FACTOR * (room + (uint64_t) ROOM_PER_ROW * frame->nrows);
	return room < LEAST_ROOM ? LEAST_ROOM : room > MOST_ROOM ? MOST_ROOM : room;
}

bool
gpucol_frame_run(GpucolFrame *frame)
{
	const GpucolProgram *program = frame->program.host;

	frame->room = room_for_strings(frame);
	for (uint32_t i = 0; i < program->nsteps && !gpucol_failed(frame->space); i++)
		run_step(frame, i);
	for (uint32_t i = 0; i < program->noutputs && program->sink != GPUCOL_SINK_ALL_ROWS; i++)
		test_rows(frame, &frame->variables[gpucol_program_outputs(program)[i]], false);
	if (program->nranks > 0 && frame->nrows > program->limit)
		keep_top_rows(frame);
	return !gpucol_failed(frame->space);
}

GpucolColumn *
gpucol_frame_outputs(GpucolFrame *frame)
{
	const GpucolProgram *program = frame->program.host;
	GpucolColumn		*columns =
		gpucol_allocate_host(frame->space, (program->noutputs + 1) * sizeof(GpucolColumn));

	for (uint32_t i = 0; columns != NULL && i < program->noutputs; i++)
		columns[i] = frame->variables[gpucol_program_outputs(program)[i]].column;
	return columns;
}

int64_t *
gpucol_frame_select(GpucolFrame *frame, uint32_t wanted, uint32_t *count)
{
	GpucolSelect args = {.nitems = frame->nrows, .wanted = wanted};

	require_row_states(frame);
	args.row_states = frame->row_states;
	args.positions = gpucol_allocate(frame->space, frame->nrows * sizeof(int64_t));
	args.count = gpucol_allocate(frame->space, sizeof(uint64_t));
	gpucol_run_pass(frame->space, GPUCOL_PASS_SELECT, &args);
	*count = (uint32_t) gpucol_fetch_word(frame->space, args.count);
	return args.positions;
}
