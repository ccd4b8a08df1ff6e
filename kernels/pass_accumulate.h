/*
 * pass_accumulate.h
 *		Take rows into their groups' accumulators and lists.
 */
#ifndef GPUCOL_PASS_ACCUMULATE_H
#define GPUCOL_PASS_ACCUMULATE_H

#include "accumulator.h"

#define GPUCOL_NO_GROUP UINT32_MAX

typedef struct GpucolGroupedRows
{
	const uint32_t *groups;		/* of each row that is in; NULL if there is only group 0 */
	const uint8_t  *row_states; /* NULL if all rows are in */
	GpucolColumn	argument;	/* all zero if there is none */
} GpucolGroupedRows;

/* GPUCOL_NO_GROUP for a row that is out or has no value. */
GPUCOL_ROW_FN uint32_t
gpucol_group_of(const GpucolGroupedRows *rows, uint32_t row)
{
	uint32_t group = rows->groups != NULL ? rows->groups[row] : 0;
	uint8_t	 state = gpucol_load_state(&rows->argument, row);

	if (rows->row_states != NULL)
		state |= rows->row_states[row];
	return state == GPUCOL_VALID ? group : GPUCOL_NO_GROUP;
}

typedef struct GpucolAccumulate
{
	uint32_t		  nitems;
	GpucolGroupedRows rows;
	GpucolAccumulator accumulator;
	uint64_t		 *low; /* a word for each group */
	uint64_t		 *high;
} GpucolAccumulate;

GPUCOL_ROW_FN void
gpucol_pass_accumulate(const GpucolAccumulate *args, uint32_t row, GpucolTeam team)
{
	const GpucolColumn *argument = &args->rows.argument;
	uint32_t			group = gpucol_group_of(&args->rows, row);
	uint64_t			term;

	(void) team;
	if (group == GPUCOL_NO_GROUP)
		return;
	term = gpucol_term(args->accumulator.term, argument->type,
					   args->accumulator.term == GPUCOL_TERM_ONE ? gpucol_integer(0) :
																   gpucol_load(argument, row));
	if (term != 0)
		gpucol_accumulate(args->accumulator.kind, &args->low[group], &args->high[group], term,
						  (uint64_t) ((int64_t) term >> 63));
}

/* One accumulator of partial groups, into that of the groups. */
typedef struct GpucolMergeWords
{
	uint32_t		nitems;
	uint32_t		kind;	/* GpucolAccumulatorKind */
	const uint32_t *groups; /* NULL if there is only group 0 */
	const uint64_t *partial_low;
	const uint64_t *partial_high;
	uint64_t	   *low;
	uint64_t	   *high;
} GpucolMergeWords;

GPUCOL_ROW_FN void
gpucol_pass_merge_words(const GpucolMergeWords *args, uint32_t row, GpucolTeam team)
{
	uint32_t group = args->groups != NULL ? args->groups[row] : 0;

	(void) team;
	gpucol_accumulate(args->kind, &args->low[group], &args->high[group], args->partial_low[row],
					  args->partial_high[row]);
}

/* Append each row's group and float to a list, in the ordered form, which the members of partial groups have already. */
typedef struct GpucolCollect
{
	uint32_t		  nitems;
	GpucolGroupedRows rows;
	uint64_t		 *count;
	uint64_t		 *groups;
	uint64_t		 *orders;
} GpucolCollect;

GPUCOL_ROW_FN void
gpucol_pass_collect(const GpucolCollect *args, uint32_t row, GpucolTeam team)
{
	uint32_t	group = gpucol_group_of(&args->rows, row);
	GpucolValue value;
	uint64_t	at;

	(void) team;
	if (group == GPUCOL_NO_GROUP)
		return;
	value = gpucol_load(&args->rows.argument, row);
	at = gpucol_atomic_add(args->count, 1);
	args->groups[at] = group;
	args->orders[at] = args->rows.argument.type == GPUCOL_INT8 ?
						   (uint64_t) value.word :
						   gpucol_encode_order(GPUCOL_FLOAT8, value);
}

/* The list is sorted by group, then value. */
typedef struct GpucolPickPercentile
{
	uint32_t		nitems; /* groups */
	uint32_t		nmembers;
	const uint64_t *groups;
	const uint64_t *orders;
	double			fraction;
	uint64_t	   *words;
} GpucolPickPercentile;

GPUCOL_ROW_FN uint32_t
gpucol_first_member(const GpucolPickPercentile *args, uint32_t group)
{
	uint32_t low = 0;

	for (uint32_t high = args->nmembers; low < high;)
	{
		uint32_t middle = low + (high - low) / 2;

		if (args->groups[middle] < group)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

GPUCOL_ROW_FN void
gpucol_pass_pick_percentile(const GpucolPickPercentile *args, uint32_t group, GpucolTeam team)
{
	uint32_t		first = gpucol_first_member(args, group);
	uint32_t		count = gpucol_first_member(args, group + 1) - first;
	const uint64_t *at;
	double			proportion;
	double			low;
	double			high;

	(void) team;
	if (count == 0)
		return;
	at = args->orders + first + gpucol_percentile_place(args->fraction, count, &proportion);
	low = gpucol_as_float(gpucol_decode_order(GPUCOL_FLOAT8, at[0]));
	high = gpucol_as_float(gpucol_decode_order(GPUCOL_FLOAT8, at[proportion != 0]));
	args->words[group] = (uint64_t) gpucol_float(gpucol_interpolate(low, high, proportion)).word;
}

/* Group numbers, which count from 0, as positions for the gather kernel. */
typedef struct GpucolGroupPositions
{
	uint32_t	 nitems;
	GpucolColumn groups;
	int64_t		*positions;
} GpucolGroupPositions;

GPUCOL_ROW_FN void
gpucol_pass_group_positions(const GpucolGroupPositions *args, uint32_t row, GpucolTeam team)
{
	(void) team;
	args->positions[row] = gpucol_load(&args->groups, row).word + 1;
}

#endif
