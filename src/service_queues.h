/*
 * service_queues.h
 *		Each job's messages and results on the card, and the copies that fill and empty them.
 */
#ifndef GPUCOL_SERVICE_QUEUES_H
#define GPUCOL_SERVICE_QUEUES_H

#include "lib/ilist.h"

#include "staging.h"

typedef struct GpucolQueuedMessage
{
	dlist_node	  node;
	GpucolMessage kind;
	char		 *data; /* on the card, unless gpucol_message_is_on_host() */
	size_t		  capacity;
	size_t		  size;	  /* so far, counting copies under way */
	int			  copies; /* under way */
} GpucolQueuedMessage;

typedef struct GpucolServedJob
{
	dlist_node	node; /* in gpucol_served_jobs */
	GpucolSlot *slot; /* NULL if the job is not in use */
	GpucolRun  *run;
	dlist_head	messages;
	dlist_head	results;
	uint64		bytes_arrived;
	uint64		backlog;
	int			copies;	   /* under way, in either direction */
	int64		served_us; /* on the scale of fair_share_us */
	int64		messages_run;
	int64		allocations_left; /* before an injected failure */
	bool		failed;
	bool		closed;
} GpucolServedJob;

extern dlist_head gpucol_served_jobs;

extern void gpucol_queues_begin(GpucolCard *service_card, GpucolStaging *service_staging,
								GpucolCache *service_cache);

/*
 * Start the copies that were asked for, and finish those that are done.  This
 * may be called from within the engine.  Returns true if it should be called
 * again soon, because copies were or still are under way.
 */
extern bool gpucol_move_chunks(void);

extern bool gpucol_has_message_ready(GpucolServedJob *job);

/* Whether a chunk has found no room on the card. */
extern bool gpucol_chunk_waits(void);

/* The rest is for use between messages. */

/* Try again with the chunks that wait.  Returns whether it started any. */
extern bool gpucol_deliver_mail(void);
extern void gpucol_resolve_shortage(void);

extern void gpucol_fail_job(GpucolServedJob *job);
extern void gpucol_free_message(GpucolQueuedMessage *message);
extern void gpucol_collect_results(GpucolServedJob *job);
extern void gpucol_publish_results(GpucolServedJob *job);
extern void gpucol_empty_queues(GpucolServedJob *job);

/* Give back the slot of a job that is closed and empty. */
extern void gpucol_forget_job(GpucolServedJob *job);

#endif
