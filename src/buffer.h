/*
 * buffer.h
 *		Reusable memory that is aligned as the engine's messages must be.
 */
#ifndef GPUCOL_BUFFER_H
#define GPUCOL_BUFFER_H

#include "column.h"

/* Start with all zero but the context. */
typedef struct GpucolBuffer
{
	MemoryContext context;
	char		 *allocation;
	size_t		  size;
} GpucolBuffer;

/* Aligned to GPUCOL_ALIGN.  Its contents do not survive a call that asks for more. */
extern void *gpucol_buffer_reserve(GpucolBuffer *buffer, size_t size);
extern void	 gpucol_buffer_free(GpucolBuffer *buffer);

/* For fresh memory that is about to be filled.  It does nothing unless that is large, and the system allows it. */
extern void gpucol_prefer_huge_pages(void *memory, size_t size);

#endif
