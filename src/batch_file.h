/*
 * batch_file.h
 *		Lists of batches in a temporary file, each written and then read once.
 */
#ifndef GPUCOL_BATCH_FILE_H
#define GPUCOL_BATCH_FILE_H

#include "batch.h"

typedef struct GpucolBatchFile GpucolBatchFile;

/* It has a memory context of its own under the current one, where the first batches stay, up to memory_limit. */
extern GpucolBatchFile *gpucol_batch_file_create(uint32 nlists, size_t memory_limit);
extern void				gpucol_batch_file_close(GpucolBatchFile *file);

extern void gpucol_batch_file_add(GpucolBatchFile *file, uint32 list, const GpucolBatch *batch);

/* The list's next batch, valid until the next call; or NULL. */
extern const GpucolBatch *gpucol_batch_file_next(GpucolBatchFile *file, uint32 list);

#endif
