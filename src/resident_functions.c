/*
 * resident_functions.c
 *		gpucol.prewarm, gpucol.evict, and the function behind the view gpucol.resident.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "datum.h"
#include "heap_reader.h"
#include "scan.h"
#include "service_link.h"
#include "settings.h"
#include "table.h"

/* 1 GB between reports of progress. */
#define PREWARM_STEP_BLOCKS 131072

PG_FUNCTION_INFO_V1(gpucol_sql_prewarm);
PG_FUNCTION_INFO_V1(gpucol_sql_evict);
PG_FUNCTION_INFO_V1(gpucol_sql_resident_columns);

typedef struct Prewarm
{
	GpucolReader   *reader;
	Relation		relation;
	TupleTableSlot *row;
	MemoryContext	row_memory;
} Prewarm;

static bool
may_read(Oid relid, AttrNumber column)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		   pg_attribute_aclcheck(relid, column, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static void
deny(Relation relation, AclResult result)
{
	aclcheck_error(result, get_relkind_objtype(relation->rd_rel->relkind),
				   RelationGetRelationName(relation));
}

static Relation
open_table(Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);
	char	 kind;

	if (relation == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relid)));
	kind = relation->rd_rel->relkind;
	if (kind != RELKIND_RELATION && kind != RELKIND_MATVIEW && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("\"%s\" is not a table or materialized view",
							   RelationGetRelationName(relation))));
	return relation;
}

/* NULL if no service is running, in which case nothing is resident. */
static GpucolJob *
join_service(void)
{
	return gpucol_service_state().pid != 0 ? gpucol_job_open_gpu() : NULL;
}

/* The names of the columns to load, which the caller may read. */
static List *
choose_columns(Relation relation, Datum given)
{
	GpucolTable table = {RelationGetRelid(relation), RelationGetDescr(relation)};
	bool		all = ARR_NDIM(DatumGetArrayTypeP(given)) == 0;
	List	   *names = NIL;
	ListCell   *cell;

	if (pg_attribute_aclcheck_all(table.relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) !=
			ACLCHECK_OK &&
		pg_class_aclcheck(table.relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		deny(relation, ACLCHECK_NO_PRIV);
	foreach(cell,
			all ? gpucol_table_live_columns(&table) : gpucol_table_columns(&table, given, false))
	{
		Form_pg_attribute column = TupleDescAttr(table.desc, lfirst_int(cell));
		GpucolType		  type;

		if (!may_read(table.relid, column->attnum))
			deny(relation, ACLCHECK_NO_PRIV);
		if (gpucol_is_virtual(column))
			ereport(all ? NOTICE : ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("virtual column \"%s\" cannot be resident", NameStr(column->attname)),
					 errdetail("Queries compute it from the table's other columns.")));
		else if (gpucol_type_of(getBaseType(column->atttypid), &type))
			names = list_append_unique(names, makeString(NameStr(column->attname)));
		else
			ereport(all ? NOTICE : ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("column \"%s\" of type %s cannot be resident", NameStr(column->attname),
							format_type_be(column->atttypid))));
	}

	/* One place is for each tuple's number of attributes. */
	if (list_length(names) >= GPUCOL_MAX_RESIDENT_COLUMNS)
		ereport(ERROR, (errcode(ERRCODE_TOO_MANY_COLUMNS),
						errmsg("cannot prewarm more than %d columns of a table",
							   GPUCOL_MAX_RESIDENT_COLUMNS - 1),
						errhint("Name the columns that queries read.")));
	return names;
}

/* The rows that come back are those with toasted values. */
static void
patch_rows(void *arg, const GpucolBatch *result)
{
	Prewarm		 *prewarm = arg;
	MemoryContext caller = MemoryContextSwitchTo(prewarm->row_memory);

	for (uint32 i = 0; i < result->nrows; i++)
	{
		ItemPointerData id;

		CHECK_FOR_INTERRUPTS();
		gpucol_read_row_id(result, i, &id);
		gpucol_reader_fetch(prewarm->reader, &id, prewarm->row, true);
		MemoryContextReset(prewarm->row_memory);
	}
	ExecClearTuple(prewarm->row);
	MemoryContextSwitchTo(caller);
}

static void
load(Relation relation, const GpucolProgram *program, GpucolJob *job, BlockNumber nblocks)
{
	Prewarm prewarm = {
		NULL, relation, table_slot_create(relation, NULL),
		AllocSetContextCreate(CurrentMemoryContext, "gpucol prewarm", ALLOCSET_DEFAULT_SIZES)};
	BlockNumber reported = 0;

	prewarm.reader =
		gpucol_reader_begin(relation, GetActiveSnapshot(), job, program, GPUCOL_TO_PREWARM);
	while (gpucol_reader_advance(prewarm.reader, PREWARM_STEP_BLOCKS, patch_rows, &prewarm))
	{
		BlockNumber reached = gpucol_reader_progress(prewarm.reader).blocks_reached;

		if (reached > reported && reached < nblocks)
			ereport(NOTICE, (errmsg("read %.0f%% of \"%s\"", 100.0 * reached / nblocks,
									RelationGetRelationName(relation))));
		reported = reached;
	}
	gpucol_reader_end(prewarm.reader);
	ExecDropSingleTupleTableSlot(prewarm.row);
	MemoryContextDelete(prewarm.row_memory);
}

static void
prewarm_table(Relation relation, List *names, GpucolJob *job)
{
	const char *name = RelationGetRelationName(relation);
	const char *obstacle = relation->rd_tableam != GetHeapamTableAmRoutine() ?
							   "It is not a heap." :
							   gpucol_residency_obstacle(relation, GetActiveSnapshot());

	if (obstacle != NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot prewarm \"%s\"", name), errdetail_internal("%s", obstacle)));
	load(relation, gpucol_compile_prewarm(relation, names), job,
		 RelationGetNumberOfBlocks(relation));
}

/* Say what is missing, and return the number of the table's pages that are resident. */
static BlockNumber
report_prewarmed(Relation relation, GpucolJob *job)
{
	const char			 *name = RelationGetRelationName(relation);
	BlockNumber			  nblocks = RelationGetNumberOfBlocks(relation);
	GpucolResidencyCounts counts = gpucol_residency_inspect(relation, job);

	if (counts.visible_blocks < nblocks)
		ereport(NOTICE, (errmsg("%u of the %u pages of \"%s\" were left out",
								nblocks - counts.visible_blocks, nblocks, name),
						 errdetail("They have changed since the table was last vacuumed."),
						 errhint("Run VACUUM on the table.")));
	if (counts.covered_blocks < counts.visible_blocks)
		ereport(NOTICE, (errmsg("%u of the %u pages of \"%s\" did not fit",
								counts.visible_blocks - counts.covered_blocks, nblocks, name),
						 errhint("Name fewer columns, or raise \"gpucol.cache_size\".")));
	return counts.covered_blocks;
}

Datum
gpucol_sql_prewarm(PG_FUNCTION_ARGS)
{
	Relation   named = open_table(PG_GETARG_OID(0));
	List	  *names = choose_columns(named, PG_GETARG_DATUM(1));
	GpucolJob *job = gpucol_job_open_gpu();
	List	  *tables = NIL;
	int64	   pages = 0;
	ListCell  *cell;

	foreach(cell, find_all_inheritors(RelationGetRelid(named), AccessShareLock, NULL))
	{
		Relation relation = relation_open(lfirst_oid(cell), NoLock);

		if (RELKIND_HAS_TABLE_AM(relation->rd_rel->relkind))
			tables = lappend(tables, relation);
		else
			relation_close(relation, NoLock);
	}
	foreach(cell, tables)
		prewarm_table(lfirst(cell), names, job);

	/* Only now, as a partition may have displaced an earlier one. */
	foreach(cell, tables)
	{
		pages += report_prewarmed(lfirst(cell), job);
		relation_close(lfirst(cell), NoLock);
	}
	gpucol_job_close(job);
	relation_close(named, NoLock);
	PG_RETURN_INT64(pages);
}

static void
send_key(GpucolJob *job, GpucolMessage message, Oid relid)
{
	alignas(GPUCOL_ALIGN) GpucolTableKey key = {.database = MyDatabaseId, .relation = relid};

	gpucol_job_send(job, message, &key, sizeof(key));
}

Datum
gpucol_sql_evict(PG_FUNCTION_ARGS)
{
	Relation   named = open_table(PG_GETARG_OID(0));
	GpucolJob *job;
	ListCell  *cell;

	if (!gpucol_owns_relation(RelationGetRelid(named)))
		deny(named, ACLCHECK_NOT_OWNER);
	job = join_service();
	if (job != NULL)
	{
		foreach(cell, find_all_inheritors(RelationGetRelid(named), AccessShareLock, NULL))
			send_key(job, GPUCOL_MESSAGE_EVICT, lfirst_oid(cell));
		(void) gpucol_job_receive(job);
		gpucol_job_close(job);
	}
	relation_close(named, NoLock);
	PG_RETURN_VOID();
}

static void
list_columns(ReturnSetInfo *out, Relation relation, const GpucolTableSummary *summary,
			 GpucolJob *job)
{
	BlockNumber nblocks = RelationGetNumberOfBlocks(relation);
	double		share = -1;

	for (uint32 i = 0; i < summary->ncolumns; i++)
	{
		int				  index = summary->attributes[i];
		Form_pg_attribute column = index >= 0 && index < RelationGetDescr(relation)->natts ?
									   TupleDescAttr(RelationGetDescr(relation), index) :
									   NULL;

		if (column == NULL || column->attisdropped ||
			!may_read(RelationGetRelid(relation), column->attnum))
			continue;
		if (share < 0)
			share =
				(double) gpucol_residency_inspect(relation, job).covered_blocks / Max(nblocks, 1);
		tuplestore_putvalues(out->setResult, out->setDesc,
							 (Datum[]){ObjectIdGetDatum(RelationGetRelid(relation)),
									   NameGetDatum(&column->attname),
									   Int64GetDatum(summary->bytes[i]), Float8GetDatum(share),
									   BoolGetDatum(gpucol_service_emulated())},
							 (bool[]){false, false, false, false, false});
	}
}

/* A view for monitoring should not wait for DDL, so a locked table is left out. */
static void
list_table(ReturnSetInfo *out, const GpucolTableSummary *summary, GpucolJob *job)
{
	Oid		 relid = summary->key.relation;
	Relation relation;

	if (summary->npages == 0 || !ConditionalLockRelationOid(relid, AccessShareLock))
		return;
	relation = try_relation_open(relid, NoLock);
	if (relation != NULL)
	{
		GpucolTableKey key = gpucol_table_key(relation);

		/* As in pg_stats: a column's size tells about rows that a policy hides. */
		if (memcmp(&key, &summary->key, sizeof(key)) == 0 &&
			check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED)
			list_columns(out, relation, summary, job);
		relation_close(relation, NoLock);
	}
	UnlockRelationOid(relid, AccessShareLock);
}

Datum
gpucol_sql_resident_columns(PG_FUNCTION_ARGS)
{
	GpucolJob		   *job = join_service();
	const GpucolBatch  *answer;
	GpucolTableSummary *summaries;
	size_t				count;

	InitMaterializedSRF(fcinfo, 0);
	if (job == NULL)
		return (Datum) 0;
	send_key(job, GPUCOL_MESSAGE_SUMMARIZE, InvalidOid);
	answer = gpucol_job_receive(job);
	count = answer->nbytes / sizeof(GpucolTableSummary);
	summaries = memcpy(palloc(answer->nbytes), gpucol_batch_bytes(answer), answer->nbytes);
	for (size_t i = 0; i < count; i++)
		list_table((ReturnSetInfo *) fcinfo->resultinfo, &summaries[i], job);
	gpucol_job_close(job);
	return (Datum) 0;
}
