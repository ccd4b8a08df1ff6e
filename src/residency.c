/*
 * residency.c
 *		Ask the service for resident rows, and prove to it which pages are unchanged.
 *
 * Comparing LSNs is sound only where every change is logged, and only a
 * snapshot's own test of each tuple can find a serialization conflict.  Hence
 * gpucol_residency_obstacle().
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/parallel.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "batch_builder.h"
#include "buffer.h"
#include "compat.h"
#include "page_check.h"
#include "residency.h"
#include "settings.h"
#include "shared.h"

static_assert((BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) * BITS_PER_BYTE / BITS_PER_HEAPBLOCK ==
					  GPUCOL_RANGE_BLOCKS &&
				  VISIBILITYMAP_ALL_VISIBLE == 1,
			  "unexpected layout of the visibility map");

/* They are checked together, by one launch of helpers, and take a quarter of a megabyte each. */
#define MAX_SUSPECT_RANGES 32

struct GpucolResidency
{
	Relation			  relation;
	GpucolJob			 *job;
	MemoryContext		  memory;
	GpucolResidentScan	 *scan;
	size_t				  scan_size;
	size_t				  nwords;
	GpucolAnswer		  answer;
	GpucolResidencyCounts counts;
	GpucolBatchBuilder	 *patches;
	List				 *suspects; /* to be checked before the next request */
};

const char *
gpucol_residency_obstacle(Relation relation, Snapshot snapshot)
{
	if (gpucol_cache_size == 0)
		return "\"gpucol.cache_size\" is 0.";
	if (!RelationIsPermanent(relation) || IsCatalogRelation(relation))
		return "It is temporary, unlogged or a catalog.";
	if (relation->rd_createSubid != InvalidSubTransactionId ||
		gpucol_first_file_subid(relation) != InvalidSubTransactionId)
		return "This transaction created, truncated or rewrote it.";
	if (IsParallelWorker() && TransactionIdIsValid(GetTopTransactionIdIfAny()))
		return "Only the leader knows whether this transaction created it.";
	if (snapshot->snapshot_type != SNAPSHOT_MVCC || IsolationIsSerializable() ||
		OldSnapshotThresholdActive())
		return "The transaction is serializable, or \"old_snapshot_threshold\" is on.";
	return NULL;
}

GpucolTableKey
gpucol_table_key(Relation relation)
{
	return (GpucolTableKey){gpucol_file_database(relation), RelationGetRelid(relation),
							gpucol_file_tablespace(relation), gpucol_file_number(relation)};
}

GpucolResidency *
gpucol_residency_begin(Relation relation, BlockNumber nblocks, GpucolJob *job,
					   GpucolPurpose purpose)
{
	GpucolResidency	  *residency = palloc0(sizeof(GpucolResidency));
	TupleDesc		   row = RelationGetDescr(relation);
	GpucolBuffer	   buffer = {CurrentMemoryContext};
	GpucolResidentScan header = {
		.key = gpucol_table_key(relation),
		.batch_size = gpucol_kilobytes(gpucol_batch_size),
		.nranges = (uint32) (((uint64) nblocks + GPUCOL_RANGE_BLOCKS - 1) / GPUCOL_RANGE_BLOCKS),
		.nattributes = row->natts,
		.purpose = purpose,
		.is_first = true,
		.nblocks = nblocks};

	residency->relation = relation;
	residency->job = job;
	residency->memory = CurrentMemoryContext;
	residency->nwords = (size_t) header.nranges * GPUCOL_RANGE_WORDS;
	residency->scan_size = sizeof(header) + header.nranges * sizeof(uint64) +
						   row->natts * sizeof(GpucolColumnType) +
						   2 * residency->nwords * sizeof(uint32);
	residency->scan =
		memset(gpucol_buffer_reserve(&buffer, residency->scan_size), 0, residency->scan_size);
	*residency->scan = header;
	for (int i = 0; i < row->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(row, i);

		if (!attribute->attisdropped)
			gpucol_scan_types(residency->scan)[i] =
				(GpucolColumnType){attribute->atttypid, attribute->atttypmod};
	}
	return residency;
}

void
gpucol_residency_want(GpucolResidency *residency, BlockNumber first, BlockNumber end)
{
	uint32 *wanted = gpucol_scan_wanted(residency->scan);

	for (BlockNumber block = first; block < end;)
	{
		uint32 nwords = block % 32 == 0 ? (end - block) / 32 : 0;

		memset(&wanted[block / 32], 0xFF, nwords * sizeof(uint32));
		block += nwords * 32;
		if (block < end)
			gpucol_put_block(wanted, block++, true);
	}
	residency->scan->first_wanted = first;
	residency->scan->end_wanted = end;
	residency->scan->will_check = true;
	residency->answer = GPUCOL_ASK;
}

/* The map has two bits for each block, of which the lower says that all its tuples are visible. */
static uint32
even_bits(uint64 bits)
{
	bits &= UINT64CONST(0x5555555555555555);
	bits = (bits | bits >> 1) & UINT64CONST(0x3333333333333333);
	bits = (bits | bits >> 2) & UINT64CONST(0x0F0F0F0F0F0F0F0F);
	bits = (bits | bits >> 4) & UINT64CONST(0x00FF00FF00FF00FF);
	bits = (bits | bits >> 8) & UINT64CONST(0x0000FFFF0000FFFF);
	return (uint32) (bits | bits >> 16);
}

/* The LSN and the bits are read under one lock, as they are set. */
static uint64
read_map_page(Relation relation, BlockNumber range, uint32 *visible)
{
	Buffer buffer =
		ReadBufferExtended(relation, VISIBILITYMAP_FORKNUM, range, RBM_ZERO_ON_ERROR, NULL);
	const uint64 *bits = (const uint64 *) PageGetContents(BufferGetPage(buffer));
	XLogRecPtr	  lsn;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	lsn = BufferGetLSNAtomic(buffer);
	for (int i = 0; i < GPUCOL_RANGE_WORDS; i++)
		visible[i] = even_bits(bits[i]);
	UnlockReleaseBuffer(buffer);
	return lsn;
}

static void
read_map(GpucolResidency *residency)
{
	Relation			relation = residency->relation;
	GpucolResidentScan *scan = residency->scan;
	bool				pretend_unchanged =
		gpucol_skip_validation && gpucol_emulate_gpu; /* to show that tests would notice */
	BlockNumber map_pages = smgrexists(RelationGetSmgr(relation), VISIBILITYMAP_FORKNUM) ?
								RelationGetNumberOfBlocksInFork(relation, VISIBILITYMAP_FORKNUM) :
								0;

	for (uint32 range = 0; range < scan->nranges; range++)
	{
		uint32 *visible = gpucol_scan_visible(scan) + (size_t) range * GPUCOL_RANGE_WORDS;
		uint64 *lsn = &gpucol_scan_lsns(scan)[range];

		CHECK_FOR_INTERRUPTS();
		*lsn = range < map_pages ? read_map_page(relation, range, visible) : InvalidXLogRecPtr;
		if (pretend_unchanged)
			*lsn = 1;
		if (*lsn == InvalidXLogRecPtr || pretend_unchanged)
			memset(visible, pretend_unchanged ? 0xFF : 0, GPUCOL_RANGE_WORDS * sizeof(uint32));
	}
	scan->nvisible = Min(pg_popcount((const char *) gpucol_scan_visible(scan),
									 (int) (residency->nwords * sizeof(uint32))),
						 scan->nblocks);
	residency->counts.visible_blocks = scan->nvisible;
}

static void
check_suspects(GpucolResidency *residency)
{
	if (residency->suspects == NIL)
		return;
	gpucol_check_pages(residency->relation, residency->scan->nblocks, residency->suspects,
					   residency->job);
	list_free_deep(residency->suspects);
	residency->suspects = NIL;
}

void
gpucol_residency_ask(GpucolResidency *residency)
{
	check_suspects(residency);
	read_map(residency);
	gpucol_job_send(residency->job, GPUCOL_MESSAGE_RESIDENT_SCAN, residency->scan,
					residency->scan_size);
	residency->scan->is_first = false;

	/* A range that a vacuum changes once more meanwhile is streamed, so that asking comes to an end. */
	residency->scan->will_check = false;
	residency->answer = GPUCOL_ASK;
}

static void
keep_suspects(GpucolResidency *residency, const GpucolSuspects *suspects)
{
	MemoryContext caller = MemoryContextSwitchTo(residency->memory);

	residency->suspects = lappend(residency->suspects, memcpy(palloc(sizeof(GpucolSuspects)),
															  suspects, sizeof(GpucolSuspects)));
	MemoryContextSwitchTo(caller);
	if (list_length(residency->suspects) == MAX_SUSPECT_RANGES)
		check_suspects(residency);
}

static void
take_coverage(GpucolResidency *residency, const GpucolCoverage *coverage)
{
	const uint32 *covered = (const uint32 *) (coverage + 1);
	uint32		 *wanted = gpucol_scan_wanted(residency->scan);

	for (size_t i = 0, nwords = residency->nwords; i < nwords; i++)
		wanted[i] &= ~covered[i];
	residency->answer = coverage->has_more ? GPUCOL_ASK_FOR_MORE : GPUCOL_SETTLED;
	residency->counts.rows += coverage->rows;
	if (residency->scan->purpose != GPUCOL_TO_QUERY)
		residency->counts.covered_blocks +=
			pg_popcount((const char *) covered, (int) (residency->nwords * sizeof(uint32)));

	gpucol_count(GPUCOL_COUNT_RESIDENT_ROWS, coverage->rows);
	if (pgstat_should_count_relation(residency->relation))
		gpucol_count_tuples_returned(residency->relation, (int64) coverage->rows);
}

bool
gpucol_residency_take_answer(GpucolResidency *residency, const GpucolBatch *result)
{
	if (result->kind == GPUCOL_BATCH_SUSPECTS)
		keep_suspects(residency, gpucol_batch_bytes(result));
	else if (result->kind == GPUCOL_BATCH_COVERAGE)
		take_coverage(residency, gpucol_batch_bytes(result));
	else
		return false;
	return true;
}

GpucolAnswer
gpucol_residency_answer(const GpucolResidency *residency)
{
	return residency->answer;
}

/* Take the wanted blocks, but for those in a set, which may be NULL. */
static GpucolExtents
take_wanted(GpucolResidency *residency, const uint32 *except)
{
	uint32		 *wanted = gpucol_scan_wanted(residency->scan);
	MemoryContext caller = MemoryContextSwitchTo(residency->memory);
	GpucolExtents extents = {};

	for (size_t i = 0, nwords = residency->nwords; i < nwords; i++)
	{
		uint32 taken = wanted[i];

		if (likely(taken == 0))
			continue;
		taken &= except != NULL ? ~except[i] : PG_UINT32_MAX;

		wanted[i] ^= taken;
		if (taken == PG_UINT32_MAX)
			gpucol_add_extent(&extents, (BlockNumber) i * 32, 32);
		for (; taken != 0 && taken != PG_UINT32_MAX; taken &= taken - 1)
			gpucol_add_extent(&extents, (BlockNumber) i * 32 + pg_rightmost_one_pos32(taken), 1);
	}
	MemoryContextSwitchTo(caller);
	return extents;
}

GpucolExtents
gpucol_residency_take_changed(GpucolResidency *residency, BlockNumber most)
{
	const GpucolResidentScan *scan = residency->scan;

	if (scan->nvisible == scan->nblocks || scan->nblocks - scan->nvisible > most)
		return (GpucolExtents){0};
	return take_wanted(residency, gpucol_scan_visible(scan));
}

GpucolExtents
gpucol_residency_take_rest(GpucolResidency *residency)
{
	return take_wanted(residency, NULL);
}

static void
add_patch(GpucolResidency *residency, ItemPointer tid, int attribute, const struct varlena *value)
{
	const GpucolType types[GPUCOL_PATCH_COLUMNS] = {GPUCOL_INT8, GPUCOL_INT2, GPUCOL_BYTES};
	GpucolValue		 patch[GPUCOL_PATCH_COLUMNS] = {
		gpucol_integer((int64) ItemPointerGetBlockNumber(tid) << 16 |
					   ItemPointerGetOffsetNumber(tid)),
		gpucol_integer(attribute),
		gpucol_bytes((const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value))};

	if (residency->patches == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(residency->memory);

		residency->patches = gpucol_batch_create(GPUCOL_PATCH_COLUMNS, types);
		MemoryContextSwitchTo(caller);
	}
	gpucol_batch_add_row(residency->patches, patch);
	if (gpucol_batch_is_full(residency->patches))
		gpucol_residency_send_patches(residency);
}

void
gpucol_residency_patch(GpucolResidency *residency, const List *attributes, TupleTableSlot *row)
{
	ListCell *cell;

	if (!gpucol_has_block(gpucol_scan_visible(residency->scan),
						  ItemPointerGetBlockNumber(&row->tts_tid)))
		return;
	foreach(cell, attributes)
	{
		int				attribute = lfirst_int(cell);
		struct varlena *value = (struct varlena *) DatumGetPointer(row->tts_values[attribute]);

		if (row->tts_isnull[attribute] ||
			!(VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)) ||
			toast_raw_datum_size(PointerGetDatum(value)) > VARHDRSZ + GPUCOL_LONGEST_VALUE)
			continue;
		value = detoast_attr(value);
		row->tts_values[attribute] = PointerGetDatum(value);
		add_patch(residency, &row->tts_tid, attribute, value);
	}
}

void
gpucol_residency_send_patches(GpucolResidency *residency)
{
	const GpucolBatch *batch;

	if (residency->patches == NULL || gpucol_batch_rows(residency->patches) == 0)
		return;
	batch = gpucol_batch_finish(residency->patches);
	gpucol_job_send(residency->job, GPUCOL_MESSAGE_PATCHES, batch, batch->size);
	gpucol_batch_reset(residency->patches);
}

GpucolResidencyCounts
gpucol_residency_counts(const GpucolResidency *residency)
{
	return residency->counts;
}

GpucolResidencyCounts
gpucol_residency_inspect(Relation relation, GpucolJob *job)
{
	BlockNumber		 nblocks = RelationGetNumberOfBlocks(relation);
	GpucolResidency *residency = gpucol_residency_begin(relation, nblocks, job, GPUCOL_TO_INSPECT);

	gpucol_residency_want(residency, 0, nblocks);
	while (residency->answer != GPUCOL_SETTLED)
	{
		gpucol_residency_ask(residency);
		for (const GpucolBatch *result; (result = gpucol_job_receive(job)) != NULL;)
			(void) gpucol_residency_take_answer(residency, result);
	}
	return residency->counts;
}
