/*
 * buffer.c
 *		Reusable memory that is aligned as the engine's messages must be.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <unistd.h>

#include "buffer.h"

/* Two huge pages of the usual size, so that one fits wherever the memory starts. */
#define LEAST_HUGE_BYTES ((size_t) 4 * 1024 * 1024)

void
gpucol_prefer_huge_pages(void *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
	/* Advice on only part of a mapping would split it, and realloc() would then have to copy. */
	size_t page = sysconf(_SC_PAGESIZE);
	char  *first = (char *) TYPEALIGN_DOWN(page, memory);

	if (size >= LEAST_HUGE_BYTES)
		(void) madvise(first, (char *) memory + size - first, MADV_HUGEPAGE);
#endif
}

void *
gpucol_buffer_reserve(GpucolBuffer *buffer, size_t size)
{
	if (size > buffer->size)
	{
		gpucol_buffer_free(buffer);

		/* Batches are of similar sizes, and fresh memory costs a fault for every page. */
		size += size / 8;
		buffer->allocation = MemoryContextAllocHuge(buffer->context, size + GPUCOL_ALIGN);
		buffer->size = size;
		gpucol_prefer_huge_pages(buffer->allocation, size + GPUCOL_ALIGN);
	}
	return (void *) TYPEALIGN(GPUCOL_ALIGN, buffer->allocation);
}

void
gpucol_buffer_free(GpucolBuffer *buffer)
{
	if (buffer->allocation != NULL)
		pfree(buffer->allocation);
	buffer->allocation = NULL;
	buffer->size = 0;
}
