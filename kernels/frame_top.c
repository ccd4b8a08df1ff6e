/*
 * frame_top.c
 *		Drive the passes of pass_top.h.
 */
#include "frame.h"
#include "passes.h"

/* With this many for each place, about one row in sixteen of those that stay could have gone. */
#define HEATS_PER_PLACE 8
#define LEAST_HEATS 64

/* One thread runs a heat. */
#define MOST_ROWS_PER_HEAT 64

/* An odd number, as a filter often keeps each second or tenth row. */
static uint32_t
count_heats(uint32_t nrows, uint32_t limit)
{
	uint32_t heats = limit * HEATS_PER_PLACE > LEAST_HEATS ? limit * HEATS_PER_PLACE : LEAST_HEATS;

	heats = (heats > nrows / MOST_ROWS_PER_HEAT ? heats : nrows / MOST_ROWS_PER_HEAT) | 1;
	return heats < nrows ? heats : nrows;
}

void
gpucol_frame_keep_top(GpucolFrame *frame)
{
	const GpucolProgram *program = frame->program.host;
	uint32_t			 nheats = count_heats(frame->nrows, program->limit);
	GpucolTopRows		 args = {.nitems = nheats,
								 .nrows = frame->nrows,
								 .nheats = nheats,
								 .limit = program->limit,
								 .nranks = program->nranks,
								 .keep_ties = program->keep_ties,
								 .row_states = frame->row_states};

	for (uint32_t i = 0; i < program->nranks; i++)
		args.ranks[i] = frame->variables[program->ranks[i]].column;
	args.winners = gpucol_allocate(frame->space, nheats * sizeof(uint32_t));
	args.standings = gpucol_allocate(frame->space, nheats * sizeof(uint64_t));
	args.sort_keys = gpucol_allocate(frame->space, nheats * sizeof(uint64_t));
	gpucol_run_pass(frame->space, GPUCOL_PASS_RUN_HEATS, &args);

	for (args.sorted_rank = args.nranks; args.sorted_rank-- > 0;)
	{
		gpucol_run_pass(frame->space, GPUCOL_PASS_RANK_WINNERS, &args);
		gpucol_sort_pairs(frame->space, args.sort_keys, args.standings, nheats, 64);
	}
	args.nitems = frame->nrows;
	gpucol_run_pass(frame->space, GPUCOL_PASS_DROP_OUTRANKED, &args);
}
