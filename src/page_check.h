/*
 * page_check.h
 *		Tell the service which of its suspect pages still have their LSN.
 */
#ifndef GPUCOL_PAGE_CHECK_H
#define GPUCOL_PAGE_CHECK_H

#include "nodes/pg_list.h"
#include "storage/block.h"
#include "utils/relcache.h"

#include "job.h"

/* Sends a verdict for each GpucolSuspects in the list.  Pages from nblocks on count as changed. */
extern void gpucol_check_pages(Relation relation, BlockNumber nblocks, const List *suspects,
							   GpucolJob *job);

#endif
