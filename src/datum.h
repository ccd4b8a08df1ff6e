/*
 * datum.h
 *		Between PostgreSQL's datums and the kernels' values.
 *
 * Text stays in the server's encoding.  Type ids are those of base types.
 */
#ifndef GPUCOL_DATUM_H
#define GPUCOL_DATUM_H

#include "nodes/pg_list.h"

#include "batch.h"

/* False if the kernels have no such type. */
extern bool gpucol_type_of(Oid typid, GpucolType *type);

/* Detoasts into the current context.  A numeric that is no decimal gives GPUCOL_RECHECK. */
extern GpucolValue gpucol_from_datum(Oid typid, Datum datum, bool isnull);

/* The value is GPUCOL_VALID.  Allocates in the current context. */
extern Datum gpucol_to_datum(Oid typid, const GpucolValue *value);

/* The same for count columns of a batch's row, from first on, which have the listed types. */
extern void gpucol_read_datums(const GpucolBatch *batch, uint32 row, int first, int count,
							   const List *types, Datum *values, bool *nulls);

/* mantissa / 10^scale as a numeric, for any mantissa and scale >= 0. */
extern Datum gpucol_make_numeric(__int128 mantissa, int scale);

#endif
