/*
 * heap_copy.c
 *		Copy heap pages in the form that GPUCOL_MESSAGE_PAGES describes.
 *
 * Each page gets what a sequential scan gives it: pruning, the snapshot's test
 * of every tuple unless all are visible, the check for serialization conflicts
 * and the statistics.  The copy is made under the same share lock, so it
 * matches what was tested, and no pin outlasts it.
 */
#include "postgres.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "access/heapam.h"
#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/rel.h"

#include "compat.h"
#include "engine.h"
#include "heap_copy.h"
#include "resident_protocol.h"

static_assert(BLCKSZ == GPUCOL_PAGE_SIZE, "gpucol needs PostgreSQL's default block size");

#define CACHE_LINE 64

/* Processors do not prefetch across the boundaries of memory pages by themselves. */
#define PREFETCH_DISTANCE (16 * CACHE_LINE)

/*
 * Streaming stores spare the processor from reading the destination first, and
 * the GPU from asking for it from a core's cache.  size is in whole lines.
 */
static void
copy_lines(char *to, const char *from, size_t size, bool bypass_cache)
{
#ifdef __SSE2__
	if (bypass_cache)
	{
		for (size_t line = 0; line < size; line += CACHE_LINE)
		{
			if (line + PREFETCH_DISTANCE < size)
				__builtin_prefetch(from + line + PREFETCH_DISTANCE);
#pragma GCC unroll 4
			for (size_t at = 0; at < CACHE_LINE; at += sizeof(__m128i))
				_mm_stream_si128((__m128i *) (to + line + at),
								 _mm_loadu_si128((const __m128i *) (from + line + at)));
		}
		return;
	}
#endif
	memcpy(to, from, size);
}

/* Streaming stores are not ordered by the barriers that ordinary ones need. */
static void
finish_copies(void)
{
#ifdef __SSE2__
	_mm_sfence();
#endif
}

static int
count_tuples(Page page)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int			 ntuples = 0;

	for (OffsetNumber line = FirstOffsetNumber; line <= last; line++)
		ntuples += ItemIdIsNormal(PageGetItemId(page, line));
	return ntuples;
}

static bool
tuple_is_visible(const GpucolHeapSource *source, Buffer buffer, HeapTuple tuple, bool serializable)
{
	bool visible = HeapTupleSatisfiesVisibility(tuple, source->snapshot, buffer);

	if (serializable)
		HeapCheckForSerializableConflictOut(visible, source->relation, tuple, buffer,
											source->snapshot);
	return visible;
}

/* head is a copy of the page's header and line pointers.  Returns how many tuples are left. */
static int
hide_invisible_tuples(const GpucolHeapSource *source, Buffer buffer, BlockNumber block, Page head,
					  bool serializable)
{
	Page		  page = BufferGetPage(buffer);
	OffsetNumber  last = PageGetMaxOffsetNumber(page);
	HeapTupleData tuple = {.t_tableOid = RelationGetRelid(source->relation)};
	int			  ntuples = 0;

	for (OffsetNumber line = FirstOffsetNumber; line <= last; line++)
	{
		ItemId item = PageGetItemId(page, line);

		if (!ItemIdIsNormal(item))
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple.t_len = ItemIdGetLength(item);
		ItemPointerSet(&tuple.t_self, block, line);

		if (tuple_is_visible(source, buffer, &tuple, serializable))
			ntuples++;
		else
			ItemIdSetUnused(PageGetItemId(head, line));
	}
	return ntuples;
}

/*
 * Returns the number of visible tuples, or -1 if it wrote nothing.
 * The head of the page is edited on the stack, as to is slow to read back.
 */
static int
copy_locked_page(const GpucolHeapSource *source, Buffer buffer, BlockNumber block, bool loadable,
				 char *to)
{
	Page page = BufferGetPage(buffer);
	bool serializable = CheckForSerializableConflictOutNeeded(source->relation, source->snapshot);
	PGAlignedBlock head;
	size_t		   head_size = Min(TYPEALIGN(CACHE_LINE, ((PageHeader) page)->pd_lower), BLCKSZ);
	XLogRecPtr	   lsn = loadable ? BufferGetLSNAtomic(buffer) : InvalidXLogRecPtr;
	int			   ntuples;

	TestForOldSnapshot(source->snapshot, source->relation, page);
	if (PageIsEmpty(page) && !loadable)
		return -1;
	memcpy(head.data, page, head_size);
	memcpy(head.data, &block, sizeof(block));
	memcpy(head.data + GPUCOL_PAGE_LSN_AT, &lsn, sizeof(lsn));

	/* On a standby the page's flag may be set while a snapshot still cannot see every tuple. */
	if (PageIsAllVisible(page) && !source->snapshot->takenDuringRecovery && !serializable)
		ntuples = count_tuples(page);
	else
	{
		ntuples = hide_invisible_tuples(source, buffer, block, head.data, serializable);
		loadable = loadable && ntuples == count_tuples(page);
	}
	head.data[GPUCOL_PAGE_LOADABLE_AT] = loadable;

	if (ntuples == 0 && !loadable)
		return -1;
	copy_lines(to, head.data, head_size, source->bypass_cache);
	copy_lines(to + head_size, page + head_size, BLCKSZ - head_size, source->bypass_cache);
	return ntuples;
}

/* The first look at the map pins its page, which may take I/O; only the one under the lock counts. */
static int
copy_block(const GpucolHeapSource *source, BlockNumber block, Buffer *map, char *to)
{
	Relation relation = source->relation;
	Buffer buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, source->strategy);
	bool   loadable = source->loads && VM_ALL_VISIBLE(relation, block, map);
	int	   visible;

	heap_page_prune_opt(relation, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	loadable =
		loadable && PageIsAllVisible(BufferGetPage(buffer)) && VM_ALL_VISIBLE(relation, block, map);
	visible = copy_locked_page(source, buffer, block, loadable, to);
	UnlockReleaseBuffer(buffer);
	return visible;
}

void
gpucol_add_extent(GpucolExtents *list, BlockNumber first, BlockNumber nblocks)
{
	const GpucolExtent *last = list->nextents > 0 ? &list->extents[list->nextents - 1] : NULL;

	if (last == NULL || last->first + (list->nblocks - last->ordinal) != first)
	{
		/* The array is full whenever its length is a power of two. */
		if (last == NULL)
			list->extents = palloc(sizeof(GpucolExtent));
		else if ((list->nextents & (list->nextents - 1)) == 0)
			list->extents = repalloc_huge(list->extents, 2 * sizeof(GpucolExtent) * list->nextents);
		list->extents[list->nextents++] = (GpucolExtent){first, list->nblocks};
	}
	list->nblocks += nblocks;
}

static const GpucolExtent *
find_extent(const GpucolExtents *list, BlockNumber ordinal)
{
	uint32 low = 0;

	for (uint32 high = list->nextents; high - low > 1;)
	{
		uint32 middle = low + (high - low) / 2;

		if (list->extents[middle].ordinal <= ordinal)
			low = middle;
		else
			high = middle;
	}
	return &list->extents[low];
}

uint32
gpucol_copy_heap_blocks(const GpucolHeapSource *source, const GpucolExtents *list,
						BlockNumber first, uint32 count, char *to)
{
	const GpucolExtent *extent = find_extent(list, first);
	Buffer				map = InvalidBuffer;
	uint32				npages = 0;
	int64				ntuples = 0;

	for (BlockNumber ordinal = first; ordinal < first + count; ordinal++)
	{
		int visible;

		CHECK_FOR_INTERRUPTS();
		if (extent + 1 < list->extents + list->nextents && extent[1].ordinal == ordinal)
			extent++;
		visible = copy_block(source, extent->first + (ordinal - extent->ordinal), &map,
							 to + (size_t) npages * BLCKSZ);
		npages += visible >= 0;
		ntuples += Max(visible, 0);
	}
	finish_copies();
	if (BufferIsValid(map))
		ReleaseBuffer(map);

	if (pgstat_should_count_relation(source->relation))
		gpucol_count_tuples_returned(source->relation, ntuples);
	return npages;
}
