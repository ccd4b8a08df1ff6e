/*
 * scan_round.c
 *		The rows that one round of a scan brought back, in the table's order.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "buffer.h"
#include "scan_round.h"

#define FIRST_RUNS 64

/* A row's id is its block over this many bits of line pointer. */
#define LINE_BITS 16

/* Rows of one page.  A large result may have been cut in the middle of it. */
typedef struct Run
{
	int64  first_id;
	size_t batch_at; /* among the results */
	uint32 next;
	uint32 end;
} Run;

struct GpucolRound
{
	/* One block for all results, since fresh memory costs a fault for each of its pages. */
	char  *memory;
	size_t capacity;
	size_t used;

	Run	  *runs;
	size_t runs_capacity;
	size_t nruns;
	size_t next_run;
	uint64 nrows;
};

GpucolRound *
gpucol_round_create(void)
{
	GpucolRound *round = palloc0(sizeof(GpucolRound));

	round->memory = palloc(GPUCOL_ALIGN);
	round->runs_capacity = FIRST_RUNS;
	round->runs = palloc(FIRST_RUNS * sizeof(Run));
	return round;
}

void
gpucol_round_clear(GpucolRound *round)
{
	round->used = round->nruns = round->next_run = round->nrows = 0;
}

static char *
results(const GpucolRound *round)
{
	return (char *) TYPEALIGN(GPUCOL_ALIGN, round->memory);
}

void *
gpucol_round_room(void *arg, size_t size)
{
	GpucolRound *round = arg;
	size_t		 padding = results(round) - round->memory;

	if (round->used + size > round->capacity)
	{
		round->capacity = round->used + round->used / 2 + size;
		round->memory = repalloc_huge(round->memory, round->capacity + GPUCOL_ALIGN);
		gpucol_prefer_huge_pages(round->memory, round->capacity + GPUCOL_ALIGN);
		if (results(round) != round->memory + padding)
			memmove(results(round), round->memory + padding, round->used);
	}
	return results(round) + round->used;
}

static Run *
add_run(GpucolRound *round, int64 id, uint32 row)
{
	if (round->nruns == round->runs_capacity)
	{
		round->runs_capacity *= 2;
		round->runs = repalloc_huge(round->runs, round->runs_capacity * sizeof(Run));
	}
	round->runs[round->nruns] = (Run){id, round->used, row, row};
	return &round->runs[round->nruns++];
}

void
gpucol_round_add(GpucolRound *round, const GpucolBatch *result)
{
	const int64 *ids = gpucol_batch_view(result, result, 0).values;
	void		*room = gpucol_round_room(round, result->size);
	Run			*run = NULL;

	if (room != result)
		memcpy(room, result, result->size);
	for (uint32 row = 0; row < result->nrows; row++)
	{
		if (run == NULL || run->first_id >> LINE_BITS != ids[row] >> LINE_BITS)
			run = add_run(round, ids[row], row);
		run->end++;
	}
	round->used += result->size;
	round->nrows += result->nrows;
}

size_t
gpucol_round_size(const GpucolRound *round)
{
	return round->used;
}

static int
compare_runs(const void *a, const void *b)
{
	int64 left = ((const Run *) a)->first_id;
	int64 right = ((const Run *) b)->first_id;

	return (left > right) - (left < right);
}

uint64
gpucol_round_sort(GpucolRound *round)
{
	qsort(round->runs, round->nruns, sizeof(Run), compare_runs);
	return round->nrows;
}

const GpucolBatch *
gpucol_round_next(GpucolRound *round, uint32 *row)
{
	Run *run = &round->runs[round->next_run];

	if (round->next_run == round->nruns)
		return NULL;
	*row = run->next++;
	if (run->next == run->end)
		round->next_run++;
	return (const GpucolBatch *) (results(round) + run->batch_at);
}
