/*
 * compat.h
 *		Calls whose form depends on PostgreSQL's major version.
 */
#ifndef GPUCOL_COMPAT_H
#define GPUCOL_COMPAT_H

#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/datetime.h"

#if PG_VERSION_NUM >= 160000

#include "varatt.h"

#define gpucol_function_aclcheck(function) \
	object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE)
#define gpucol_owns_relation(relid) object_ownercheck(RelationRelationId, relid, GetUserId())
#define gpucol_create_subqueryscan_path(root, rel, child) \
	create_subqueryscan_path(root, rel, child, false, NIL, NULL)
#define gpucol_count_tuples_returned(relation, ntuples) \
	((relation)->pgstat_info->counts.tuples_returned += (ntuples))
#define gpucol_first_file_subid(relation) ((relation)->rd_firstRelfilelocatorSubid)
#define gpucol_file_database(relation) ((relation)->rd_locator.dbOid)
#define gpucol_file_tablespace(relation) ((relation)->rd_locator.spcOid)
#define gpucol_file_number(relation) ((relation)->rd_locator.relNumber)

static inline int
gpucol_decode_zone_abbreviation(char *name, int *offset, pg_tz **zone)
{
	DateTimeErrorExtra extra;
	int				   kind;

	return DecodeTimezoneAbbrev(0, name, &kind, offset, zone, &extra) == 0 ? kind : UNKNOWN_FIELD;
}

#else

#define gpucol_function_aclcheck(function) pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE)
#define gpucol_owns_relation(relid) pg_class_ownercheck(relid, GetUserId())
#define gpucol_create_subqueryscan_path(root, rel, child) \
	create_subqueryscan_path(root, rel, child, NIL, NULL)
#define gpucol_count_tuples_returned(relation, ntuples) \
	((relation)->pgstat_info->t_counts.t_tuples_returned += (ntuples))
#define gpucol_first_file_subid(relation) ((relation)->rd_firstRelfilenodeSubid)
#define gpucol_file_database(relation) ((relation)->rd_node.dbNode)
#define gpucol_file_tablespace(relation) ((relation)->rd_node.spcNode)
#define gpucol_file_number(relation) ((relation)->rd_node.relNode)
#define gpucol_decode_zone_abbreviation(name, offset, zone) \
	DecodeTimezoneAbbrev(0, name, offset, zone)

/* These declare their callbacks with "()", which in C23 means that they take no arguments. */
typedef bool (*GpucolAnyWalker)(void);
typedef Node *(*GpucolAnyMutator)(void);

#define expression_tree_walker(node, walker, context) \
	expression_tree_walker(node, (GpucolAnyWalker) (pg_funcptr_t) (walker), context)
#define expression_tree_mutator(node, mutator, context) \
	expression_tree_mutator(node, (GpucolAnyMutator) (pg_funcptr_t) (mutator), context)
#define planstate_tree_walker(state, walker, context) \
	planstate_tree_walker(state, (GpucolAnyWalker) (pg_funcptr_t) (walker), context)

#endif

#if PG_VERSION_NUM >= 170000

#include "storage/procnumber.h"

/* old_snapshot_threshold is gone. */
#define OldSnapshotThresholdActive() false
#define TestForOldSnapshot(snapshot, relation, page) ((void) 0)

#else

#include "storage/backendid.h"

#define INVALID_PROC_NUMBER InvalidBackendId
#define INTERVAL_NOT_FINITE(interval) false

#endif

#if PG_VERSION_NUM >= 180000

#include "commands/explain_format.h"
#include "commands/explain_state.h"

#define gpucol_orders_by_bytes(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define gpucol_has_only_ascii_case(collation) (pg_newlocale_from_collation(collation)->ctype_is_c)
#define gpucol_explained_tables(es) ((es)->rtable_size)
#define gpucol_is_virtual(attribute) ((attribute)->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
#define gpucol_expand_columns(entry, varno, names, vars) \
	expandRTE(entry, varno, 0, VAR_RETURNING_DEFAULT, -1, false, names, vars)
#define gpucol_file_path(database, tablespace, file) \
	pstrdup(GetRelationPath(database, tablespace, file, INVALID_PROC_NUMBER, MAIN_FORKNUM).str)

/* What enable_seqscan = off and the like add to a path is no longer part of its cost. */
#define gpucol_inherit_disabled(path, from) ((path)->disabled_nodes = (from)->disabled_nodes)

#else

#define gpucol_orders_by_bytes(collation) lc_collate_is_c(collation)
#define gpucol_has_only_ascii_case(collation) lc_ctype_is_c(collation)
#define gpucol_explained_tables(es) list_length((es)->rtable)
#define gpucol_is_virtual(attribute) false
#define gpucol_expand_columns(entry, varno, names, vars) \
	expandRTE(entry, varno, 0, -1, false, names, vars)
#define gpucol_file_path(database, tablespace, file) \
	GetRelationPath(database, tablespace, file, INVALID_PROC_NUMBER, MAIN_FORKNUM)
#define gpucol_inherit_disabled(path, from) ((void) 0)

#endif

#endif
