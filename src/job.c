/*
 * job.c
 *		A backend's handle on a run of the engine, here or in the GPU service.
 *
 * Each job has a memory context of its own, whose callback frees what is not
 * memory of PostgreSQL's.  An abort may come before that context goes, so jobs
 * also follow their resource owner.  That is the portal's under a cursor, which
 * lets a cursor outlive the savepoint in which it was first fetched from.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "buffer.h"
#include "channel.h"
#include "job.h"
#include "program_builder.h"
#include "settings.h"

/* On the CPU, a batch of pages and the columns made from it should stay in the cache. */
#define CPU_PAGES_BYTES (256 * 1024)

/* Each process that shares a scan on the CPU keeps its results until all pause. */
#define CPU_TEAM_BACKLOG_BYTES (16 * 1024 * 1024)

/* Results wait in the card's memory, but each pause of a scan costs a new launch of its readers. */
#define GPU_BACKLOG_BATCHES 2

struct GpucolJob
{
	dlist_node			  node; /* in open_jobs, until released */
	bool				  released;
	MemoryContext		  context;
	MemoryContextCallback on_delete;
	ResourceOwner		  owner;
	GpucolPlace			  place;
	size_t				  batch_size; /* in whole pages */
	GpucolJobUsage		  usage;

	/* For pages on the CPU, and for results from the GPU */
	GpucolBuffer buffer;

	/* On the GPU */
	GpucolChannel	 channel;
	bool			 may_be_lost;
	GpucolResultRoom room; /* NULL for the buffer */
	void			*room_arg;

	/* On the CPU */
	GpucolDevice host;
	GpucolRun	*run;
	GpucolResult result; /* the one that the caller is reading */
};

static dlist_head open_jobs = DLIST_STATIC_INIT(open_jobs);

static void
drop_result(GpucolJob *job)
{
	gpucol_release_result(&job->host, job->result);
	job->result.data = NULL;
}

static void
release_job(void *arg)
{
	GpucolJob *job = arg;

	if (job->released)
		return;
	job->released = true;
	dlist_delete(&job->node);

	if (job->channel.link != NULL)
		gpucol_channel_close(&job->channel);
	drop_result(job);
	if (job->run != NULL)
		gpucol_run_destroy(job->run);
}

static void
release_all_jobs(int code, Datum arg)
{
	while (!dlist_is_empty(&open_jobs))
		release_job(dlist_head_element(GpucolJob, node, &open_jobs));
}

static void
release_owned_jobs(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *arg)
{
	dlist_mutable_iter iter;

	if (phase != RESOURCE_RELEASE_BEFORE_LOCKS)
		return;

	dlist_foreach_modify(iter, &open_jobs)
	{
		GpucolJob *job = dlist_container(GpucolJob, node, iter.cur);

		if (!is_commit)
			gpucol_channel_give_up_chunks(&job->channel);
		if (job->owner != CurrentResourceOwner)
			continue;
		if (is_commit)
			job->owner = ResourceOwnerGetParent(job->owner);
		else
			release_job(job);
	}
}

static GpucolJob *
create_job(void)
{
	static bool	  callbacks_registered = false;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gpucol job", ALLOCSET_SMALL_SIZES);
	GpucolJob *job = MemoryContextAllocZero(context, sizeof(GpucolJob));

	if (!callbacks_registered)
	{
		RegisterResourceReleaseCallback(release_owned_jobs, NULL);
		before_shmem_exit(release_all_jobs, 0);
		callbacks_registered = true;
	}

	job->context = job->buffer.context = context;
	job->batch_size = TYPEALIGN_DOWN(GPUCOL_PAGE_SIZE, gpucol_kilobytes(gpucol_batch_size));
	job->owner = CurrentResourceOwner;
	job->on_delete.func = release_job;
	job->on_delete.arg = job;
	MemoryContextRegisterResetCallback(context, &job->on_delete);
	dlist_push_head(&open_jobs, &job->node);
	return job;
}

static void
check_open(const GpucolJob *job)
{
	if (job->released)
		elog(ERROR, "gpucol job was used after its transaction aborted");
}

static void
report_host_failure(const GpucolJob *job)
{
	if (job->host.status == GPUCOL_OUT_OF_MEMORY)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
						errdetail("A batch on the CPU failed: %s.", job->host.message),
						errhint("Lower \"gpucol.batch_size\" or \"gpucol.group_memory\".")));
	elog(ERROR, "gpucol engine failed: %s", job->host.message);
}

static void
check_for_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

static void
open_on_cpu(GpucolJob *job)
{
	job->place = GPUCOL_ON_CPU;
	gpucol_host_device_init(&job->host, SIZE_MAX);
	job->host.checkpoint = check_for_interrupts;
	job->run = gpucol_run_create(&job->host, NULL);
	if (job->run == NULL)
		report_host_failure(job);
	gpucol_count(GPUCOL_COUNT_CPU_JOBS, 1);
}

static void
run_on_cpu(GpucolJob *job, GpucolMessage message, const void *data, size_t size)
{
	instr_time started;
	instr_time elapsed;
	uint64	   rows_before = gpucol_run_rows(job->run);

	INSTR_TIME_SET_CURRENT(started);
	if (!gpucol_run_accept(job->run, message, data, size))
		report_host_failure(job);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, started);

	gpucol_count_cpu_rows(gpucol_run_rows(job->run) - rows_before);
	job->usage.rows += gpucol_run_rows(job->run) - rows_before;
	job->usage.bytes_sent += size;
	job->usage.engine_ms += INSTR_TIME_GET_MILLISEC(elapsed);
}

static const GpucolBatch *
receive_on_cpu(GpucolJob *job)
{
	drop_result(job);
	if (!gpucol_run_take_result(job->run, &job->result))
		return NULL;
	job->usage.bytes_received += job->result.size;
	return job->result.data;
}

static bool
open_on_gpu(GpucolJob *job, bool required)
{
	GpucolRefusal refusal;

	if (gpucol_channel_open(&job->channel, job->batch_size, &refusal))
	{
		job->place = GPUCOL_ON_GPU;
		gpucol_count(GPUCOL_COUNT_GPU_JOBS, 1);
		return true;
	}
	if (required)
		ereport(ERROR, (errcode(refusal.lasting ? ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE :
												  ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						errmsg("no GPU is available"), errdetail("%s.", refusal.reason),
						gpucol_device_setting == GPUCOL_DEVICE_GPU ?
							errhint("Set \"gpucol.device\" to \"auto\" or \"cpu\".") :
							0));
	return false;
}

static void
check_channel(GpucolJob *job)
{
	if (job->channel.failed && !job->may_be_lost)
		gpucol_channel_report_failure(&job->channel);
}

static const GpucolBatch *
receive_from_gpu(GpucolJob *job)
{
	size_t size = gpucol_channel_await_result(&job->channel);
	char  *result = NULL;

	if (size > 0)
	{
		result = job->room != NULL ? job->room(job->room_arg, size) :
									 gpucol_buffer_reserve(&job->buffer, size);
		gpucol_channel_fetch_result(&job->channel, result, size);
		job->usage.bytes_received += size;
	}
	check_channel(job);
	return job->channel.failed ? NULL : (const GpucolBatch *) result;
}

bool
gpucol_gpu_expected(void)
{
	return gpucol_device_setting != GPUCOL_DEVICE_CPU && gpucol_service_expected();
}

GpucolJob *
gpucol_job_open(GpucolPlace preferred)
{
	GpucolJob *job = create_job();
	bool	   wants_gpu = gpucol_device_setting == GPUCOL_DEVICE_GPU ||
						   (preferred == GPUCOL_ON_GPU && gpucol_gpu_expected());

	if (!wants_gpu || !open_on_gpu(job, gpucol_device_setting == GPUCOL_DEVICE_GPU))
		open_on_cpu(job);
	return job;
}

GpucolJob *
gpucol_job_open_gpu(void)
{
	GpucolJob *job = create_job();

	(void) open_on_gpu(job, true);
	return job;
}

GpucolJob *
gpucol_job_open_cpu(void)
{
	GpucolJob *job = create_job();

	open_on_cpu(job);
	return job;
}

GpucolJob *
gpucol_job_open_retryable(GpucolPlace preferred)
{
	GpucolJob *job = gpucol_job_open(preferred);

	job->may_be_lost = gpucol_device_setting != GPUCOL_DEVICE_GPU;
	return job;
}

bool
gpucol_job_is_lost(const GpucolJob *job)
{
	return job->channel.failed;
}

GpucolJob *
gpucol_job_open_retry(GpucolJob *lost)
{
	ereport(LOG, (errmsg("a scan goes on without the GPU"),
				  errdetail("%s.", gpucol_channel_failure(&lost->channel))));
	gpucol_count(GPUCOL_COUNT_CPU_RETRIES, 1);
	return gpucol_job_open_cpu();
}

GpucolJobInvitation
gpucol_job_invite(const GpucolJob *job)
{
	const GpucolChannel *channel = &job->channel;

	check_open(job);
	Assert(job->place == GPUCOL_ON_GPU);
	return (GpucolJobInvitation){dsm_segment_handle(channel->link->segment), channel->id.slot,
								 channel->id.serial, job->batch_size};
}

GpucolJob *
gpucol_job_join(const GpucolJobInvitation *invitation)
{
	GpucolJob  *job = create_job();
	GpucolJobId id = {invitation->slot, invitation->serial};

	job->place = GPUCOL_ON_GPU;
	job->batch_size = invitation->batch_size;
	job->may_be_lost = true;
	if (gpucol_channel_join(&job->channel, invitation->staging, id, job->batch_size))
		return job;
	gpucol_job_close(job);
	return NULL;
}

void
gpucol_job_close(GpucolJob *job)
{
	MemoryContextDelete(job->context);
}

GpucolPlace
gpucol_job_place(const GpucolJob *job)
{
	return job->place;
}

uint32
gpucol_pages_per_batch(GpucolPlace place)
{
	size_t size = gpucol_kilobytes(gpucol_batch_size);

	return (place == GPUCOL_ON_GPU ? size : Min(size, CPU_PAGES_BYTES)) / GPUCOL_PAGE_SIZE;
}

const char *
gpucol_place_name(GpucolPlace place)
{
	GpucolCardFacts card;

	if (place == GPUCOL_ON_CPU)
		return "CPU";
	if (gpucol_service_emulated())
		return GPUCOL_EMULATED_NAME;

	/* A card has no name until a service has opened it. */
	card = gpucol_service_state().card;
	return card.name[0] == '\0' || card.emulated ? "GPU" : pstrdup(card.name);
}

void
gpucol_job_send(GpucolJob *job, GpucolMessage message, const void *data, size_t size)
{
	CHECK_FOR_INTERRUPTS();
	check_open(job);
	if (job->place == GPUCOL_ON_GPU)
		gpucol_channel_send(&job->channel, message, data, size);
	else
		run_on_cpu(job, message, data, size);
	check_channel(job);
}

uint32
gpucol_job_page_room(const GpucolJob *job)
{
	size_t room;

	check_open(job);
	room = job->place == GPUCOL_ON_GPU ? gpucol_channel_page_room(&job->channel) :
										 Min(job->batch_size, CPU_PAGES_BYTES);
	return room / GPUCOL_PAGE_SIZE;
}

char *
gpucol_job_begin_pages(GpucolJob *job)
{
	char *pages;

	check_open(job);
	pages = job->place == GPUCOL_ON_GPU ?
				gpucol_channel_begin_pages(&job->channel) :
				gpucol_buffer_reserve(&job->buffer,
									  (size_t) gpucol_job_page_room(job) * GPUCOL_PAGE_SIZE);
	check_channel(job);
	return pages;
}

void
gpucol_job_end_pages(GpucolJob *job, uint32 npages)
{
	size_t size = (size_t) npages * GPUCOL_PAGE_SIZE;

	if (job->place == GPUCOL_ON_GPU)
		gpucol_channel_end_pages(&job->channel, size);
	else if (npages > 0)
		run_on_cpu(job, GPUCOL_MESSAGE_PAGES, gpucol_buffer_reserve(&job->buffer, size), size);
	check_channel(job);
}

const GpucolBatch *
gpucol_job_receive(GpucolJob *job)
{
	check_open(job);
	return job->place == GPUCOL_ON_GPU ? receive_from_gpu(job) : receive_on_cpu(job);
}

void
gpucol_job_fetch_into(GpucolJob *job, GpucolResultRoom room, void *arg)
{
	job->room = room;
	job->room_arg = arg;
}

size_t
gpucol_job_backlog(const GpucolJob *job)
{
	check_open(job);
	if (job->place == GPUCOL_ON_GPU)
		return pg_atomic_read_u64(&job->channel.slot->backlog);
	return gpucol_run_backlog(job->run);
}

bool
gpucol_job_is_backed_up(const GpucolJob *job, bool with_helpers)
{
	size_t limit =
		job->place == GPUCOL_ON_GPU ?
			gpucol_channel_batch_size(&job->channel) * GPU_BACKLOG_BATCHES :
			Min(job->batch_size, with_helpers ? CPU_TEAM_BACKLOG_BYTES : CPU_PAGES_BYTES);

	return gpucol_job_backlog(job) >= limit;
}

void
gpucol_job_mark_long_stream(GpucolJob *job, bool marked)
{
	if (job->place == GPUCOL_ON_GPU)
		gpucol_channel_mark_long_stream(&job->channel, marked);
}

int
gpucol_job_long_streams(const GpucolJob *job)
{
	return job->place == GPUCOL_ON_GPU ?
			   (int) pg_atomic_read_u32(&job->channel.staging->long_streams) :
			   0;
}

void
gpucol_job_ask_for_partial_groups(GpucolJob *job)
{
	GpucolProgram *no_outputs =
		gpucol_builder_finish(gpucol_builder_create(), GPUCOL_SINK_KEPT_ROWS);

	gpucol_job_send(job, GPUCOL_MESSAGE_FINISH, no_outputs, no_outputs->size);
}

const GpucolRun *
gpucol_job_run(const GpucolJob *job)
{
	check_open(job);
	Assert(job->place == GPUCOL_ON_CPU);
	return job->run;
}

void
gpucol_job_count_helper(GpucolJob *job, const GpucolJobUsage *helper)
{
	job->usage.rows += helper->rows;
	job->usage.bytes_sent += helper->bytes_sent;
	job->usage.engine_ms += helper->engine_ms;
}

void
gpucol_job_count_fallback(GpucolJob *job, uint64 rows)
{
	gpucol_count(GPUCOL_COUNT_FALLBACK_ROWS, rows);
}

void
gpucol_count_cpu_rows(uint64 rows)
{
	gpucol_count(GPUCOL_COUNT_CPU_ROWS, rows);
}

GpucolJobUsage
gpucol_job_usage(const GpucolJob *job)
{
	GpucolJobUsage usage = job->usage;
	GpucolSlot	  *slot = job->channel.slot;

	if (job->channel.link != NULL)
	{
		usage.rows = pg_atomic_read_u64(&slot->rows);
		usage.bytes_sent = pg_atomic_read_u64(&slot->bytes_sent);
		usage.engine_ms = (double) pg_atomic_read_u64(&slot->engine_us) / 1000;
		usage.wait_ms = (double) job->channel.waited_us / 1000;
	}
	return usage;
}
