/*
 * settings.c
 *		The gpucol.* configuration parameters.
 *
 * The library may be loaded after the server has started, when it is too late
 * to define a PGC_POSTMASTER parameter, so server-wide ones are PGC_SIGHUP.
 */
#include "postgres.h"

#include <limits.h>

#include "postmaster/bgworker_internals.h"
#include "utils/guc.h"

#include "settings.h"

#define MEGABYTE 1024 /* in the kilobytes that memory settings count */
#define GIGABYTE (1024 * MEGABYTE)
#define PAGE_KILOBYTES 8

#define DEFAULT_BATCH_SIZE (64 * MEGABYTE)
#define DEFAULT_GROUP_MEMORY (16 * GIGABYTE)
#define DEFAULT_MAX_READERS 15
#define DEFAULT_STAGING_SIZE (64 * MEGABYTE)
#define DEFAULT_CHUNK_SIZE MEGABYTE
#define DEFAULT_SPIN_TIME 1000
#define DEFAULT_SUFFIX_LIST "/usr/share/publicsuffix/public_suffix_list.dat"

int	 gpucol_device_setting = GPUCOL_DEVICE_AUTO;
bool gpucol_enable_scan = true;
bool gpucol_explain_refusals = false;
int	 gpucol_batch_size = DEFAULT_BATCH_SIZE;
int	 gpucol_group_memory = DEFAULT_GROUP_MEMORY;
int	 gpucol_max_readers = DEFAULT_MAX_READERS;

char *gpucol_public_suffix_list;

bool gpucol_emulate_gpu = false;
int	 gpucol_card = 0;
int	 gpucol_device_memory = 0;
int	 gpucol_cache_size = -1;
int	 gpucol_staging_size = DEFAULT_STAGING_SIZE;

int	 gpucol_chunk_size = DEFAULT_CHUNK_SIZE;
int	 gpucol_spin_time = DEFAULT_SPIN_TIME;
int	 gpucol_force_readers = -1;
bool gpucol_streaming_copy = true;
bool gpucol_skip_validation = false;
int	 gpucol_inject_failure = GPUCOL_INJECT_NOTHING;
int	 gpucol_inject_at = 1;
int	 gpucol_inject_free_memory = -1;
int	 gpucol_inject_start_failure = GPUCOL_START_NORMALLY;

static const struct config_enum_entry device_choices[] = {{"auto", GPUCOL_DEVICE_AUTO, false},
														  {"gpu", GPUCOL_DEVICE_GPU, false},
														  {"cpu", GPUCOL_DEVICE_CPU, false},
														  {NULL, 0, false}};

static const struct config_enum_entry injected_failures[] = {
	{"none", GPUCOL_INJECT_NOTHING, false},
	{"out_of_memory", GPUCOL_INJECT_OUT_OF_MEMORY, false},
	{"failed_allocation", GPUCOL_INJECT_FAILED_ALLOCATION, false},
	{"illegal_address", GPUCOL_INJECT_ILLEGAL_ADDRESS, false},
	{"termination", GPUCOL_INJECT_TERMINATION, false},
	{"stall", GPUCOL_INJECT_STALL, false},
	{NULL, 0, false}};

static const struct config_enum_entry start_failures[] = {
	{"none", GPUCOL_START_NORMALLY, false},
	{"no_driver", GPUCOL_START_WITHOUT_DRIVER, false},
	{"full_card", GPUCOL_START_ON_FULL_CARD, false},
	{"no_pinning", GPUCOL_START_UNPINNED, false},
	{"hang", GPUCOL_START_HANGING, false},
	{NULL, 0, false}};

/* These two take the default from the variable. */
static void
define_bool(const char *name, const char *purpose, bool *variable, GucContext context, int flags)
{
	DefineCustomBoolVariable(name, purpose, NULL, variable, *variable, context, flags, NULL, NULL,
							 NULL);
}

static void
define_int(const char *name, const char *purpose, int *variable, int min, int max,
		   GucContext context, int flags)
{
	DefineCustomIntVariable(name, purpose, NULL, variable, *variable, min, max, context, flags,
							NULL, NULL, NULL);
}

static void
define_session_settings(void)
{
	DefineCustomEnumVariable("gpucol.device", "Sets where batches of rows are computed.",
							 "With auto, each query gets the faster of the CPU and the GPU.",
							 &gpucol_device_setting, GPUCOL_DEVICE_AUTO, device_choices,
							 PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	define_bool("gpucol.enable_scan", "Enables the planner's use of GpucolScan.",
				&gpucol_enable_scan, PGC_USERSET, GUC_EXPLAIN);
	define_bool("gpucol.explain_refusals", "Reports why GpucolScan did not take a query.",
				&gpucol_explain_refusals, PGC_USERSET, 0);
	define_int("gpucol.batch_size", "Sets the size of the largest batch of rows or pages.",
			   &gpucol_batch_size, PAGE_KILOBYTES, GIGABYTE / 2, PGC_USERSET,
			   GUC_UNIT_KB | GUC_EXPLAIN);
	define_int("gpucol.group_memory", "Sets the most memory that the groups of one query may take.",
			   &gpucol_group_memory, PAGE_KILOBYTES, MAX_KILOBYTES, PGC_USERSET,
			   GUC_UNIT_KB | GUC_EXPLAIN);
	define_int("gpucol.max_readers",
			   "Sets the most parallel workers that help to copy a table to the GPU.",
			   &gpucol_max_readers, 0, MAX_PARALLEL_WORKER_LIMIT, PGC_USERSET, GUC_EXPLAIN);
	DefineCustomStringVariable("gpucol.public_suffix_list",
							   "Sets the file from which uri_domain reads the Public Suffix List.",
							   NULL, &gpucol_public_suffix_list, DEFAULT_SUFFIX_LIST, PGC_SUSET, 0,
							   NULL, NULL, NULL);
}

static void
define_server_settings(void)
{
	define_bool("gpucol.emulate_gpu", "Makes the GPU service run on the CPU, for tests.",
				&gpucol_emulate_gpu, PGC_SIGHUP, 0);
	define_int("gpucol.card", "Sets which of the host's GPUs is used, from 0.", &gpucol_card, 0,
			   INT_MAX, PGC_SIGHUP, 0);
	define_int("gpucol.device_memory",
			   "Sets the most GPU memory that all queries together may take.",
			   &gpucol_device_memory, 0, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB);
	define_int("gpucol.cache_size", "Sets the most GPU memory that resident columns may take.",
			   &gpucol_cache_size, -1, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB);
	define_int("gpucol.staging_size", "Sets the shared memory through which data reaches the GPU.",
			   &gpucol_staging_size, PAGE_KILOBYTES, GIGABYTE, PGC_SIGHUP, GUC_UNIT_KB);
}

static void
define_developer_settings(void)
{
	define_int("gpucol.chunk_size", "Sets the size of one copy to or from the GPU.",
			   &gpucol_chunk_size, PAGE_KILOBYTES, 64 * MEGABYTE, PGC_SIGHUP,
			   GUC_UNIT_KB | GUC_NOT_IN_SAMPLE);
	define_int("gpucol.spin_time", "Sets the microseconds for which a wait polls before it sleeps.",
			   &gpucol_spin_time, 0, 1000000, PGC_SUSET, GUC_NOT_IN_SAMPLE);
	define_int("gpucol.force_readers",
			   "Sets the number of readers, whatever the table's size and the cores.",
			   &gpucol_force_readers, -1, MAX_PARALLEL_WORKER_LIMIT, PGC_USERSET,
			   GUC_NOT_IN_SAMPLE);
	define_bool("gpucol.streaming_copy", "Copies pages for the GPU past the processor's caches.",
				&gpucol_streaming_copy, PGC_USERSET, GUC_NOT_IN_SAMPLE);
	define_bool("gpucol.skip_validation",
				"Uses resident columns of an emulated GPU even if they are stale.",
				&gpucol_skip_validation, PGC_SIGHUP, GUC_NOT_IN_SAMPLE);
}

static void
define_injection_settings(void)
{
	DefineCustomEnumVariable("gpucol.inject_failure", "Makes this session's jobs on the GPU fail.",
							 NULL, &gpucol_inject_failure, GPUCOL_INJECT_NOTHING, injected_failures,
							 PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	define_int("gpucol.inject_at", "Sets the message or allocation of a job at which it fails.",
			   &gpucol_inject_at, 1, INT_MAX, PGC_SUSET, GUC_NOT_IN_SAMPLE);
	define_int("gpucol.inject_free_memory",
			   "Makes it seem that other programs leave only this much of the GPU's memory.",
			   &gpucol_inject_free_memory, -1, MAX_KILOBYTES, PGC_SIGHUP,
			   GUC_UNIT_KB | GUC_NOT_IN_SAMPLE);
	DefineCustomEnumVariable("gpucol.inject_start_failure",
							 "Makes something go wrong as the GPU service starts.", NULL,
							 &gpucol_inject_start_failure, GPUCOL_START_NORMALLY, start_failures,
							 PGC_SIGHUP, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
}

void
gpucol_define_settings(void)
{
	define_session_settings();
	define_server_settings();
	define_developer_settings();
	define_injection_settings();
	MarkGUCPrefixReserved("gpucol");
}
