/*
 * channel.h
 *		A backend's end of one job in the GPU service.
 *
 * Waits can be cancelled.  If the job fails or the service stops, a call does
 * not raise: it sets failed and returns, with NULL or 0 if it has a result.
 */
#ifndef GPUCOL_CHANNEL_H
#define GPUCOL_CHANNEL_H

#include "service_link.h"

typedef struct GpucolChannel
{
	GpucolLink	  *link; /* NULL unless it is open */
	GpucolStaging *staging;
	GpucolSlot	  *slot;
	GpucolJobId	   id;
	bool		   joined; /* the job is another process's, which will close it */
	bool		   failed;
	size_t		   batch_size;
	bool		   may_hold_chunks;
	bool		   long_stream;
	int			   page_chunk;
	int64		   waited_us;
} GpucolChannel;

/* False, with the reason in *refusal, if the job cannot have the GPU. */
extern bool gpucol_channel_open(GpucolChannel *channel, size_t batch_size, GpucolRefusal *refusal);
/* False if the service is gone. */
extern bool gpucol_channel_join(GpucolChannel *channel, dsm_handle staging, GpucolJobId id,
								size_t batch_size);
extern void gpucol_channel_close(GpucolChannel *channel);

/* Once it has failed: the error, or only a sentence on why. */
extern void		   gpucol_channel_report_failure(GpucolChannel *channel);
extern const char *gpucol_channel_failure(GpucolChannel *channel);

/* After an error in the midst of a call. */
extern void gpucol_channel_give_up_chunks(GpucolChannel *channel);

extern void gpucol_channel_send(GpucolChannel *channel, GpucolMessage message, const char *data,
								size_t size);

/* The job's own, or less while the card's memory has to be shared. */
extern size_t gpucol_channel_batch_size(const GpucolChannel *channel);

/* Pages are written straight into a chunk, up to the room's size in bytes. */
extern size_t gpucol_channel_page_room(const GpucolChannel *channel);
extern char	 *gpucol_channel_begin_pages(GpucolChannel *channel);
extern void	  gpucol_channel_end_pages(GpucolChannel *channel, size_t size);

/* Count the job in the staging's long_streams, or no longer. */
extern void gpucol_channel_mark_long_stream(GpucolChannel *channel, bool marked);

/* The size of the oldest result, or 0 once all has been run and none is left. */
extern size_t gpucol_channel_await_result(GpucolChannel *channel);
extern void	  gpucol_channel_fetch_result(GpucolChannel *channel, char *to, size_t size);

#endif
