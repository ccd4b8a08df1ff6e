/*
 * views.c
 *		The functions behind the views gpucol.devices and gpucol.stats.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "service_link.h"

/* In the order of the columns of gpucol.device_status().  Those from DEVICE_NAME on need a service. */
typedef enum DeviceColumn
{
	DEVICE_AVAILABLE,
	DEVICE_EMULATED,
	DEVICE_REASON,
	DEVICE_LAST_FAILURE,
	DEVICE_LAST_FAILURE_AT,
	DEVICE_CARD,
	DEVICE_NAME,
	DEVICE_SERVICE_PID,
	DEVICE_JOBS,
	DEVICE_MEMORY_TOTAL,
	DEVICE_MEMORY_LIMIT,
	DEVICE_MEMORY_USED,
	DEVICE_STAGING_TOTAL,
	DEVICE_STAGING_USED,
	DEVICE_STAGING_PINNED,
	DEVICE_COLUMNS
} DeviceColumn;

PG_FUNCTION_INFO_V1(gpucol_device_status);
PG_FUNCTION_INFO_V1(gpucol_counters);

static Datum
make_row(FunctionCallInfo fcinfo, int ncolumns, Datum *values, bool *nulls)
{
	TupleDesc descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
		descriptor->natts != ncolumns)
		elog(ERROR, "gpucol's library does not match its SQL definitions");
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls));
}

static void
describe_staging(GpucolStaging *staging, Datum *values)
{
	int64 chunk_size = (int64) staging->chunk_size;
	int64 chunks_used = staging->nchunks - pg_atomic_read_u32(&staging->nfree_chunks);

	values[DEVICE_JOBS] = Int32GetDatum(pg_atomic_read_u32(&staging->nused_slots));
	values[DEVICE_MEMORY_LIMIT] = Int64GetDatum(pg_atomic_read_u64(&staging->memory_limit));
	values[DEVICE_MEMORY_USED] = Int64GetDatum(pg_atomic_read_u64(&staging->memory_used));
	values[DEVICE_STAGING_TOTAL] = Int64GetDatum(staging->nchunks * chunk_size);
	values[DEVICE_STAGING_USED] = Int64GetDatum(chunks_used * chunk_size);
	values[DEVICE_STAGING_PINNED] = BoolGetDatum(staging->pinned);
}

Datum
gpucol_device_status(PG_FUNCTION_ARGS)
{
	Datum			   values[DEVICE_COLUMNS] = {};
	bool			   nulls[DEVICE_COLUMNS] = {};
	GpucolRefusal	   refusal;
	GpucolLink		  *link = gpucol_link_open(&refusal);
	GpucolServiceState state = gpucol_service_state();

	values[DEVICE_AVAILABLE] = BoolGetDatum(link != NULL);
	values[DEVICE_EMULATED] = BoolGetDatum(gpucol_service_emulated());
	values[DEVICE_LAST_FAILURE] = CStringGetTextDatum(state.failure.reason);
	values[DEVICE_LAST_FAILURE_AT] = TimestampTzGetDatum(state.failure.at);
	nulls[DEVICE_LAST_FAILURE] = nulls[DEVICE_LAST_FAILURE_AT] = state.failure.at == 0;
	values[DEVICE_CARD] = Int32GetDatum(link != NULL ? state.card.number : gpucol_card);
	if (link == NULL)
	{
		values[DEVICE_REASON] = CStringGetTextDatum(refusal.reason);
		for (int i = DEVICE_NAME; i < DEVICE_COLUMNS; i++)
			nulls[i] = true;
	}
	else
	{
		describe_staging(link->staging, values);
		gpucol_link_close(link);
		nulls[DEVICE_REASON] = true;
		values[DEVICE_NAME] = CStringGetTextDatum(state.card.name);
		values[DEVICE_SERVICE_PID] = Int32GetDatum(state.pid);
		values[DEVICE_MEMORY_TOTAL] = Int64GetDatum(state.card.memory);
	}
	return make_row(fcinfo, DEVICE_COLUMNS, values, nulls);
}

Datum
gpucol_counters(PG_FUNCTION_ARGS)
{
	Datum values[GPUCOL_COUNTERS + 1];
	bool  nulls[GPUCOL_COUNTERS + 1] = {};

	for (int i = 0; i < GPUCOL_COUNTERS; i++)
		values[i] = Int64GetDatum(pg_atomic_read_u64(&gpucol_shared()->counters[i]));
	values[GPUCOL_COUNTERS] = BoolGetDatum(gpucol_service_emulated());
	return make_row(fcinfo, lengthof(values), values, nulls);
}
