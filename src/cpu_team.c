/*
 * cpu_team.c
 *		Parallel workers that each run a copy of a job on the CPU.
 */
#include "postgres.h"

#include "storage/proc.h"
#include "storage/shm_mq.h"

#include "buffer.h"
#include "cpu_team.h"
#include "helpers.h"

#define QUEUE_BYTES ((size_t) 256 * 1024)

/* A result travels in pieces, which the queue need not put together in a copy of its own. */
#define PIECE_BYTES (QUEUE_BYTES / 8)

typedef struct Team
{
	pg_atomic_uint32 withdrawn; /* the program is being wiped */
	bool			 has_grouping;
	GpucolGrouping	 grouping;
	size_t			 program_size;
	char			 program[FLEXIBLE_ARRAY_MEMBER];
} Team;

static size_t
team_size(const GpucolJob *job)
{
	return offsetof(Team, program) + gpucol_run_program(gpucol_job_run(job))->size;
}

static shm_mq *
queue_of(shm_toc *toc, int helper)
{
	return (shm_mq *) ((char *) shm_toc_lookup(toc, GPUCOL_KEY_QUEUES, false) +
					   helper * QUEUE_BYTES);
}

void
gpucol_team_estimate(ParallelContext *context, const GpucolJob *job)
{
	shm_toc_estimate_chunk(&context->estimator, team_size(job));
	shm_toc_estimate_chunk(&context->estimator, context->nworkers * QUEUE_BYTES);
	shm_toc_estimate_keys(&context->estimator, 2);
}

/* A program may hold a key.  After an error this runs while helpers may still be starting. */
static void
withdraw_program(dsm_segment *segment, Datum arg)
{
	Team *team = (Team *) DatumGetPointer(arg);

	pg_atomic_write_u32(&team->withdrawn, true);
	pg_write_barrier();
	explicit_bzero(team->program, team->program_size);
}

void
gpucol_team_share(ParallelContext *context, const GpucolJob *job)
{
	const GpucolProgram	 *program = gpucol_run_program(gpucol_job_run(job));
	const GpucolGrouping *grouping = gpucol_run_grouping(gpucol_job_run(job));
	Team				 *team;

	/* Without shared memory there will be no helpers. */
	if (context->seg == NULL)
		return;
	team = shm_toc_allocate(context->toc, team_size(job));
	pg_atomic_init_u32(&team->withdrawn, false);
	team->has_grouping = grouping != NULL;
	if (grouping != NULL)
		team->grouping = *grouping;
	team->program_size = program->size;
	on_dsm_detach(context->seg, withdraw_program, PointerGetDatum(team));
	memcpy(team->program, program, program->size);
	shm_toc_insert(context->toc, GPUCOL_KEY_TEAM, team);

	shm_toc_insert(context->toc, GPUCOL_KEY_QUEUES,
				   shm_toc_allocate(context->toc, context->nworkers * QUEUE_BYTES));
	for (int i = 0; i < context->nworkers; i++)
		shm_mq_set_receiver(shm_mq_create(queue_of(context->toc, i), QUEUE_BYTES), MyProc);
}

static void *
aligned_copy(GpucolBuffer *buffer, const void *data, size_t size)
{
	return memcpy(gpucol_buffer_reserve(buffer, size), data, size);
}

/* NULL once the helper has let go of the queue. */
static const GpucolBatch *
receive_result(shm_mq_handle *queue, GpucolBuffer *buffer)
{
	char  *result = NULL;
	size_t received = 0;
	size_t size;
	void  *piece;

	do
	{
		if (shm_mq_receive(queue, &size, &piece, false) != SHM_MQ_SUCCESS)
			return NULL;
		if (result == NULL)
			result = gpucol_buffer_reserve(buffer, ((const GpucolBatch *) piece)->size);
		memcpy(result + received, piece, size);
		received += size;
	} while (received < ((const GpucolBatch *) result)->size);
	return (const GpucolBatch *) result;
}

static bool
send_result(shm_mq_handle *queue, const GpucolBatch *result)
{
	for (size_t sent = 0; sent < result->size; sent += PIECE_BYTES)
	{
		if (shm_mq_send(queue, Min(result->size - sent, PIECE_BYTES), (const char *) result + sent,
						false, true) != SHM_MQ_SUCCESS)
			return false;
	}
	return true;
}

/* A helper that fails sends an error, which the leader raises when it waits for the helpers to finish. */
void
gpucol_team_collect(ParallelContext *context, GpucolJob *job)
{
	GpucolBuffer buffer = {CurrentMemoryContext};

	for (int i = 0; i < context->nworkers_launched; i++)
	{
		shm_mq_handle *queue =
			shm_mq_attach(queue_of(context->toc, i), context->seg, context->worker[i].bgwhandle);
		for (const GpucolBatch *result; (result = receive_result(queue, &buffer)) != NULL;)
			gpucol_job_send(job, GPUCOL_MESSAGE_ABSORB, result, result->size);
		shm_mq_detach(queue);
	}
	gpucol_buffer_free(&buffer);
}

GpucolJob *
gpucol_team_join(shm_toc *toc)
{
	Team		*team = shm_toc_lookup(toc, GPUCOL_KEY_TEAM, false);
	GpucolJob	*job = gpucol_job_open_cpu();
	GpucolBuffer buffer = {CurrentMemoryContext};
	void		*program;
	bool		 is_whole;

	if (team->has_grouping)
		gpucol_job_send(job, GPUCOL_MESSAGE_GROUPING,
						aligned_copy(&buffer, &team->grouping, sizeof(GpucolGrouping)),
						sizeof(GpucolGrouping));
	program = aligned_copy(&buffer, team->program, team->program_size);
	pg_read_barrier();
	is_whole = !pg_atomic_read_u32(&team->withdrawn);
	if (is_whole)
		gpucol_job_send(job, GPUCOL_MESSAGE_PROGRAM, program, team->program_size);
	else
		gpucol_job_close(job);
	explicit_bzero(program, team->program_size);
	return is_whole ? job : NULL;
}

void
gpucol_team_hand_over(dsm_segment *segment, shm_toc *toc, GpucolJob *job)
{
	shm_mq			  *shared = queue_of(toc, ParallelWorkerNumber);
	shm_mq_handle	  *queue;
	const GpucolBatch *result;

	shm_mq_set_sender(shared, MyProc);
	queue = shm_mq_attach(shared, segment, NULL);
	if (gpucol_run_grouping(gpucol_job_run(job)) != NULL)
		gpucol_job_ask_for_partial_groups(job);
	while ((result = gpucol_job_receive(job)) != NULL && send_result(queue, result))
		continue;
	shm_mq_detach(queue);
}
