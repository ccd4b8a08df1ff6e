/*
 * resident_pages.c
 *		Which pages of a table are resident, and whether they are still valid.
 */
#include <stdlib.h>

#include "resident.h"

static GpucolRange *
range_at(const GpucolResidentTable *table, uint32_t range)
{
	return range < table->nranges ? table->ranges[range] : NULL;
}

GpucolResidentPage *
gpucol_resident_page(const GpucolResidentTable *table, uint32_t block)
{
	GpucolRange		   *range = range_at(table, block / GPUCOL_RANGE_BLOCKS);
	GpucolResidentPage *page = range != NULL ? &range->pages[block % GPUCOL_RANGE_BLOCKS] : NULL;

	return page != NULL && page->segment != NULL ? page : NULL;
}

bool
gpucol_reserve_page(GpucolResidentTable *table, uint32_t block)
{
	uint32_t range = block / GPUCOL_RANGE_BLOCKS;

	if (range >= table->nranges)
	{
		GpucolRange **ranges = realloc(table->ranges, (range + 1) * sizeof(GpucolRange *));

		if (ranges == NULL)
			return false;
		for (table->ranges = ranges; table->nranges <= range;)
			ranges[table->nranges++] = NULL;
	}
	if (table->ranges[range] == NULL)
		table->ranges[range] = calloc(1, sizeof(GpucolRange));
	return table->ranges[range] != NULL;
}

void
gpucol_publish_page(GpucolCache *cache, GpucolResidentTable *table, uint32_t block,
					GpucolResidentPage page, uint64_t map_lsn)
{
	GpucolRange *range = table->ranges[block / GPUCOL_RANGE_BLOCKS];

	/* A slow loader may bring a page that has changed since, so the older stamp stands. */
	if (range->npages++ == 0 || map_lsn < range->stamp)
		range->stamp = map_lsn;
	cache->clock++;
	range->pages[block % GPUCOL_RANGE_BLOCKS] = page;
	gpucol_put_block(range->resident, block % GPUCOL_RANGE_BLOCKS, true);

	page.segment->live_pages++;
	page.segment->live_tuples += page.ntuples;
	page.segment->slab->live_pages++;
	page.segment->slab->loaded_pages++;
	table->npages++;
}

static void
drop_page(GpucolResidentTable *table, uint32_t block)
{
	GpucolRange		   *range = table->ranges[block / GPUCOL_RANGE_BLOCKS];
	GpucolResidentPage *page = &range->pages[block % GPUCOL_RANGE_BLOCKS];

	page->segment->has_stale_rows = true;
	page->segment->live_pages--;
	page->segment->live_tuples -= page->ntuples;
	page->segment->slab->live_pages--;
	page->segment = NULL;
	gpucol_put_block(range->resident, block % GPUCOL_RANGE_BLOCKS, false);
	range->npages--;
	table->npages--;
}

GpucolSlab *
gpucol_newest_slab(const GpucolResidentTable *table)
{
	GpucolSlab *slab = table->slabs;

	while (slab != NULL && slab->next != NULL)
		slab = slab->next;
	return slab;
}

void
gpucol_drop_slab(GpucolResidentTable *table, GpucolSlab *slab)
{
	GpucolSlab **link = &table->slabs;

	for (const GpucolSegment *segment = slab->segments; segment != NULL; segment = segment->next)
	{
		for (uint32_t i = 0; i < segment->nblocks && segment->live_pages > 0; i++)
		{
			const GpucolResidentPage *page = gpucol_resident_page(table, segment->blocks[i]);

			if (page != NULL && page->segment == segment)
				drop_page(table, segment->blocks[i]);
		}
	}
	while (*link != slab)
		link = &(*link)->next;
	*link = slab->next;
	gpucol_free_all(&slab->space);
	free(slab);
}

/* Loading the rest again costs no more than the changes did, and gives the dead rows' memory back. */
static void
drop_sparse_slabs(GpucolResidentTable *table)
{
	for (GpucolSlab *slab = table->slabs, *next; slab != NULL; slab = next)
	{
		next = slab->next;
		if (2 * slab->live_pages < slab->loaded_pages)
			gpucol_drop_slab(table, slab);
	}
}

/* Mostly there are none, and this loop is vectorized. */
static bool
has_changed_pages(const GpucolRange *range, const uint32_t *visible)
{
	uint32_t changed = 0;

	for (uint32_t word = 0; word < GPUCOL_RANGE_WORDS; word++)
		changed |= range->resident[word] & ~visible[word];
	return changed != 0;
}

void
gpucol_drop_changed_pages(GpucolResidentTable *table, const GpucolResidentScan *scan)
{
	static const uint32_t none[GPUCOL_RANGE_WORDS];

	for (uint32_t r = 0; r < table->nranges; r++)
	{
		const GpucolRange *range = table->ranges[r];
		bool			   mapped = r < scan->nranges && gpucol_scan_lsns(scan)[r] != 0;
		const uint32_t	  *visible =
			mapped ? gpucol_scan_visible(scan) + (size_t) r * GPUCOL_RANGE_WORDS : none;

		if (range == NULL || !has_changed_pages(range, visible))
			continue;
		for (uint32_t word = 0; word < GPUCOL_RANGE_WORDS; word++)
		{
			for (uint32_t changed = range->resident[word] & ~visible[word]; changed != 0;
				 changed &= changed - 1)
				drop_page(table,
						  r * GPUCOL_RANGE_BLOCKS + word * 32 + (uint32_t) __builtin_ctz(changed));
		}
	}
	drop_sparse_slabs(table);
}

bool
gpucol_range_is_suspect(const GpucolResidentTable *table, const GpucolResidentScan *scan,
						uint32_t r)
{
	const GpucolRange *range = range_at(table, r);

	if (range == NULL || range->stamp == gpucol_scan_lsns(scan)[r])
		return false;
	for (uint32_t word = 0; word < GPUCOL_RANGE_WORDS; word++)
	{
		if ((range->resident[word] & gpucol_scan_wanted(scan)[r * GPUCOL_RANGE_WORDS + word]) != 0)
			return true;
	}
	return false;
}

void
gpucol_list_suspects(const GpucolResidentTable *table, const GpucolResidentScan *scan, uint32_t r,
					 GpucolSuspects *suspects)
{
	const GpucolRange *range = table->ranges[r];

	suspects->key = table->key;
	suspects->stamp = gpucol_scan_lsns(scan)[r];
	suspects->range = r;
	for (uint32_t i = 0; i < GPUCOL_RANGE_BLOCKS; i++)
		suspects->lsns[i] = range->pages[i].segment != NULL ? range->pages[i].lsn : 0;
}

void
gpucol_take_verdict(GpucolCache *cache, const GpucolSuspects *checked)
{
	GpucolResidentTable *table = gpucol_cache_find(cache, &checked->key);
	GpucolRange			*range = table != NULL ? range_at(table, checked->range) : NULL;

	/* Pages loaded since the list was made are not on it.  Going without them is always safe. */
	for (uint32_t i = 0; range != NULL && i < GPUCOL_RANGE_BLOCKS; i++)
	{
		if (range->pages[i].segment != NULL &&
			(checked->lsns[i] == 0 || checked->lsns[i] != range->pages[i].lsn))
			drop_page(table, checked->range * GPUCOL_RANGE_BLOCKS + i);
	}
	if (range == NULL)
		return;
	range->stamp = checked->stamp;
	drop_sparse_slabs(table);
	cache->clock++;
}
