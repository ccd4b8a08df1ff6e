/*
 * service_jobs.h
 *		Give the GPU service's jobs their turns in the engine.
 */
#ifndef GPUCOL_SERVICE_JOBS_H
#define GPUCOL_SERVICE_JOBS_H

#include "staging.h"

extern void gpucol_jobs_begin(GpucolCard *service_card, GpucolStaging *service_staging,
							  GpucolCache *service_cache);

/* Run one message of the job whose turn it is.  Returns false if there was nothing to do. */
extern bool gpucol_jobs_run_next(void);

#endif
