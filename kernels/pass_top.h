/*
 * pass_top.h
 *		Drop the rows of a batch that cannot be among its first few in some order.
 *
 * Rows are dealt into many more heats than the limit, and only each heat's
 * winner is sorted.  The winner in the limit's place has that many rows at
 * least as good as itself, so every worse row can go.  A few too many stay,
 * where two of the best met in one heat.
 */
#ifndef GPUCOL_PASS_TOP_H
#define GPUCOL_PASS_TOP_H

#include "program.h"

#define GPUCOL_NO_WINNER UINT32_MAX

typedef struct GpucolTopRows
{
	uint32_t	 nitems;
	uint32_t	 nrows;
	uint32_t	 nheats; /* row r is in heat r % nheats */
	uint32_t	 limit;
	uint32_t	 nranks;
	uint32_t	 sorted_rank; /* the one that the winners are about to be sorted by */
	bool		 keep_ties;
	GpucolColumn ranks[GPUCOL_MAX_RANKS];
	uint8_t		*row_states;
	uint32_t	*winners;	/* by heat */
	uint64_t	*standings; /* heats, in the order of their winners */
	uint64_t	*sort_keys;
} GpucolTopRows;

/* A NULL shares its rank with the extreme value, so rows that tie there may differ in truth. */
GPUCOL_ROW_FN bool
gpucol_is_ambiguous(uint64_t rank)
{
	return rank == 0 || rank == UINT64_MAX;
}

GPUCOL_ROW_FN uint64_t
gpucol_load_rank(const GpucolTopRows *args, uint32_t index, uint32_t row)
{
	if (row == GPUCOL_NO_WINNER)
		return UINT64_MAX;
	return (uint64_t) gpucol_load_as(&args->ranks[index], GPUCOL_INT8, row).word ^
		   (uint64_t) INT64_MIN;
}

/* An ambiguous rank stands in for those after it, which could put such rows in the wrong order. */
GPUCOL_ROW_FN uint64_t
gpucol_effective_rank(const GpucolTopRows *args, uint32_t index, uint32_t row)
{
	uint64_t rank = gpucol_load_rank(args, 0, row);

	for (uint32_t i = 1; i <= index && !gpucol_is_ambiguous(rank); i++)
		rank = gpucol_load_rank(args, i, row);
	return rank;
}

/* The order of their effective ranks. */
GPUCOL_ROW_FN int
gpucol_compare_ranks(const GpucolTopRows *args, uint32_t row, uint32_t other_row)
{
	for (uint32_t i = 0; i < args->nranks; i++)
	{
		uint64_t rank = gpucol_load_rank(args, i, row);
		uint64_t other = gpucol_load_rank(args, i, other_row);

		if (rank != other || gpucol_is_ambiguous(rank))
			return (rank > other) - (rank < other);
	}
	return 0;
}

GPUCOL_ROW_FN void
gpucol_pass_run_heats(const GpucolTopRows *args, uint32_t heat, GpucolTeam team)
{
	uint32_t winner = GPUCOL_NO_WINNER;

	(void) team;
	for (uint32_t row = heat; row < args->nrows; row += args->nheats)
	{
		if (args->row_states[row] == GPUCOL_VALID && gpucol_compare_ranks(args, row, winner) < 0)
			winner = row;
	}
	args->winners[heat] = winner;
	args->standings[heat] = heat;
}

GPUCOL_ROW_FN void
gpucol_pass_rank_winners(const GpucolTopRows *args, uint32_t place, GpucolTeam team)
{
	(void) team;
	args->sort_keys[place] =
		gpucol_effective_rank(args, args->sorted_rank, args->winners[args->standings[place]]);
}

/* The sort is stable, so of the winners that tie with the last, those of earlier heats are ahead. */
GPUCOL_ROW_FN void
gpucol_pass_drop_outranked(const GpucolTopRows *args, uint32_t row, GpucolTeam team)
{
	uint32_t last_heat = (uint32_t) args->standings[args->limit - 1];
	int		 order;

	(void) team;
	if (args->row_states[row] != GPUCOL_VALID)
		return;
	order = gpucol_compare_ranks(args, row, args->winners[last_heat]);
	if (order > 0 || (order == 0 && !args->keep_ties &&
					  !gpucol_is_ambiguous(gpucol_effective_rank(args, args->nranks - 1, row)) &&
					  (row % args->nheats > last_heat || args->winners[row % args->nheats] != row)))
		args->row_states[row] = GPUCOL_NULL;
}

#endif
