/*
 * job.h
 *		A backend's handle on a run of the engine, here or in the GPU service.
 *
 * A job belongs to the memory context that was current when it was opened, and
 * is closed with it, before that context's own callbacks run.  It gives back
 * all that it holds when its portal or (sub)transaction aborts.  Between calls
 * it holds no staging memory, so it can idle under a cursor.  Failures raise.
 */
#ifndef GPUCOL_JOB_H
#define GPUCOL_JOB_H

#include "storage/dsm_impl.h"

#include "batch.h"
#include "engine.h"

typedef enum GpucolPlace
{
	GPUCOL_ON_CPU,
	GPUCOL_ON_GPU
} GpucolPlace;

typedef struct GpucolJob GpucolJob;

typedef struct GpucolJobUsage
{
	uint64 rows;
	uint64 bytes_sent;
	uint64 bytes_received;
	double engine_ms; /* in the engine, wherever it ran */
	double wait_ms;	  /* this backend's, for the service */
} GpucolJobUsage;

/*
 * Whether a job could be expected to get the GPU.  It is cheap enough for the
 * planner, and starts nothing.
 */
extern bool gpucol_gpu_expected(void);

/*
 * gpucol.device = cpu or gpu overrides the preference, and gpu raises if there
 * is none.  Otherwise a job that cannot have the GPU runs on the CPU.
 */
extern GpucolJob *gpucol_job_open(GpucolPlace preferred);
/* Whatever gpucol.device says.  The first raises if there is no GPU. */
extern GpucolJob *gpucol_job_open_gpu(void);
extern GpucolJob *gpucol_job_open_cpu(void);
extern void		  gpucol_job_close(GpucolJob *job);

/*
 * The same as gpucol_job_open() for a caller that can do its work again.  Unless
 * the GPU is forced, a failure there makes the job lost instead of raising: it
 * then drops what is sent and has no results, and those of which the caller has
 * not seen the end are incomplete.  The retry is a new job on the CPU.
 */
extern GpucolJob *gpucol_job_open_retryable(GpucolPlace preferred);
extern bool		  gpucol_job_is_lost(const GpucolJob *job);
extern GpucolJob *gpucol_job_open_retry(GpucolJob *lost);

extern GpucolPlace gpucol_job_place(const GpucolJob *job);

/* For the planner: how many pages the engine takes at once. */
extern uint32 gpucol_pages_per_batch(GpucolPlace place);

/* For EXPLAIN: "CPU", the card's name, or "emulated GPU". */
extern const char *gpucol_place_name(GpucolPlace place);

/*
 * data is aligned to GPUCOL_ALIGN, and may be reused on return.  On the GPU
 * the engine may still be at work then, so send ahead to keep both busy.
 */
extern void gpucol_job_send(GpucolJob *job, GpucolMessage message, const void *data, size_t size);

/*
 * The oldest result, valid until the next receive or close; or NULL once all
 * that was sent has been run and no result is left.
 */
extern const GpucolBatch *gpucol_job_receive(GpucolJob *job);

/* Have results from the GPU put where room() says, aligned to GPUCOL_ALIGN, to spare a caller that keeps them a copy. */
typedef void *(*GpucolResultRoom)(void *arg, size_t size);

extern void gpucol_job_fetch_into(GpucolJob *job, GpucolResultRoom room, void *arg);

/* The bytes of results known to be waiting.  It does not wait. */
extern size_t gpucol_job_backlog(const GpucolJob *job);

/* Count rows that PostgreSQL's evaluator had to do.  The job counts the others itself. */
extern void gpucol_job_count_fallback(GpucolJob *job, uint64 rows);

/* Count rows that a plain loop did on the CPU, with no job. */
extern void gpucol_count_cpu_rows(uint64 rows);

extern GpucolJobUsage gpucol_job_usage(const GpucolJob *job);

/*
 * Pages may be written straight into the job's memory, gpucol_job_page_room()
 * of them at a time.  Between begin and end, do not wait for a client or a job.
 * A lost job has no memory for them, and needs no end.
 */
extern uint32 gpucol_job_page_room(const GpucolJob *job);
extern char	 *gpucol_job_begin_pages(GpucolJob *job);
extern void	  gpucol_job_end_pages(GpucolJob *job, uint32 npages);

/* Whether so many results are waiting that they should be received before more is sent. */
extern bool gpucol_job_is_backed_up(const GpucolJob *job, bool with_helpers);

/* How many jobs on the GPU are marked as sending enough pages to want helpers; 0 for a job on the CPU. */
extern void gpucol_job_mark_long_stream(GpucolJob *job, bool marked);
extern int	gpucol_job_long_streams(const GpucolJob *job);

/* Have all groups come back as partial ones. */
extern void gpucol_job_ask_for_partial_groups(GpucolJob *job);

/* For a job on the CPU: its run, and the work that a helper did with a copy of it. */
extern const GpucolRun *gpucol_job_run(const GpucolJob *job);
extern void				gpucol_job_count_helper(GpucolJob *job, const GpucolJobUsage *helper);

/*
 * Lets other processes send pages to a job on the GPU, while its owner sends
 * nothing else.  They leave a failure for the owner to find, and get NULL if
 * the service is gone already.
 */
typedef struct GpucolJobInvitation
{
	dsm_handle staging;
	int		   slot;
	uint64	   serial;
	size_t	   batch_size;
} GpucolJobInvitation;

extern GpucolJobInvitation gpucol_job_invite(const GpucolJob *job);
extern GpucolJob		  *gpucol_job_join(const GpucolJobInvitation *invitation);

#endif
