/*
 * scan_cost.c
 *		What GpucolScan's work costs, in the planner's units.
 *
 * The constants are times.  A unit of cost is taken as a microsecond at the
 * default cpu_tuple_cost, which is about what stock plans over cached tables
 * show, and follows that setting.  But PostgreSQL charges as little for a LIKE
 * or a lookup in a hash table as for an addition.  So our cost is scaled by the
 * share of its rival's time that the rival's cost accounts for.
 */
#include "postgres.h"

#include <math.h>

#include "access/sysattr.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "helpers.h"
#include "scan_planner.h"
#include "service_cache.h"
#include "settings.h"

#define NS_PER_UNIT 1000.0

/* More than a warm start takes, so that a small table never wakes the service. */
#define GPU_START_NS 3e6
#define GPU_TABLE_NS 2e5
#define GPU_PAGE_NS 170.0 /* on the link */
#define GPU_SPEEDUP 200.0 /* of the kernels, over one core */

#define CPU_START_NS 1e5
#define CPU_TABLE_NS 5e4
#define CPU_HELPERS_NS 1e6 /* for a table; PostgreSQL charges its own workers as much */
#define CPU_PAGE_NS 700.0  /* for the copy, which PostgreSQL does not make */
#define CPU_TUPLE_NS 4.0
#define CPU_ATTRIBUTE_NS 3.0 /* for each up to the last that is read */

/* The operations' costs are for strings of this many bytes. */
#define TYPICAL_LENGTH 80.0

/* What the executor takes for an operation beyond its cost, in times of the kernel on one core: 1 to 4 are usual. */
#define UNCHARGED_RATIO 2.0

/* A path that costs less than this share of our start has too few rows for slow calls to matter. */
#define NEGLIGIBLE_SHARE 0.1

Cost
gpucol_cost_of_ns(double ns)
{
	return ns / NS_PER_UNIT * cpu_tuple_cost / DEFAULT_CPU_TUPLE_COST;
}

/* Numbered from 0. */
static Bitmapset *
attributes_read(const RelOptInfo *rel, List *exprs)
{
	Bitmapset *columns = NULL;
	Bitmapset *attributes = NULL;

	pull_varattnos(
		(Node *) list_concat(extract_actual_clauses(rel->baserestrictinfo, false), exprs),
		rel->relid, &columns);
	for (int member = -FirstLowInvalidHeapAttributeNumber;
		 (member = bms_next_member(columns, member)) >= 0;)
		attributes = bms_add_member(attributes, member + FirstLowInvalidHeapAttributeNumber - 1);
	return attributes;
}

static BlockNumber
pages_to_stream(Oid relid, const RelOptInfo *rel, const Bitmapset *attributes)
{
	if (IsolationIsSerializable() || !gpucol_gpu_expected())
		return rel->pages;
	return rel->pages - Min(gpucol_resident_pages(relid, attributes), rel->pages);
}

/* How much longer the operations take than their costs say. */
static double
length_factor(Oid relid, const Bitmapset *attributes)
{
	double factor = 1;

	for (int i = -1; (i = bms_next_member(attributes, i)) >= 0;)
		factor = fmax(factor, get_attavgwidth(relid, (AttrNumber) (i + 1)) / TYPICAL_LENGTH);
	return factor;
}

static bool
reads_every_row(const Path *path)
{
	if (path == NULL)
		return false;
	if (IsA(path, ProjectionPath))
		return reads_every_row(((const ProjectionPath *) path)->subpath);
	if (IsA(path, GatherPath))
		return reads_every_row(((const GatherPath *) path)->subpath);
	return path->pathtype == T_SeqScan || path->pathtype == T_CustomScan;
}

static double
slow_call_ns(PlannerInfo *root, const RelOptInfo *rel, List *quals, List *exprs)
{
	return (reads_every_row(gpucol_rival(rel)) ? gpucol_slow_quals_ns(root, rel, quals) : 0) +
		   rel->rows * gpucol_slow_calls_ns(root, (Node *) exprs);
}

bool
gpucol_outlasts_start(PlannerInfo *root, const RelOptInfo *input, Cost cost)
{
	Cost start = gpucol_cost_of_ns(CPU_START_NS);

	if (cost <= start && cost > start * NEGLIGIBLE_SHARE)
		cost += gpucol_cost_of_ns(
			slow_call_ns(root, input, input->baserestrictinfo, root->processed_tlist));
	return cost > start;
}

void
gpucol_add_table_work(GpucolWork *work, PlannerInfo *root, RelOptInfo *rel, List *quals,
					  List *exprs, const GpucolCompiler *judge)
{
	Oid			relid = planner_rt_fetch(rel->relid, root)->relid;
	Bitmapset  *attributes = attributes_read(rel, exprs);
	BlockNumber streamed = pages_to_stream(relid, rel, attributes);
	int			depth = bms_is_empty(attributes) ? 0 : bms_prev_member(attributes, -1) + 1;
	double		factor = length_factor(relid, attributes);
	double		kernel_ns =
		rel->tuples * (CPU_TUPLE_NS + depth * CPU_ATTRIBUTE_NS + gpucol_judged_ns(judge, factor));
	bool temporary = get_rel_persistence(relid) == RELPERSISTENCE_TEMP;
	int	 cpus = 1 + gpucol_helpers_for(GPUCOL_ON_CPU, temporary, rel->pages);

	work->tables++;
	work->pages += rel->pages;
	work->streamed_pages += streamed;
	work->pages_per_reader +=
		(double) streamed / (1 + gpucol_helpers_for(GPUCOL_ON_GPU, temporary, streamed));
	work->pages_per_cpu += (double) rel->pages / cpus;
	work->cpu_helpers += cpus - 1;
	work->length_factor = Max(work->length_factor, factor);
	work->kernel_ns += kernel_ns;
	work->slow_call_ns += slow_call_ns(root, rel, quals, exprs);
	if (!reads_every_row(gpucol_rival(rel)))
		work->avoided_ns += kernel_ns;
}

/* The most processes that a path runs at once. */
static int
count_processes(const Path *path)
{
	for (;;)
	{
		if (path == NULL)
			return 1;
		if (path->parallel_workers > 0)
			return path->parallel_workers + 1;
		switch (nodeTag(path))
		{
			case T_GatherPath:
				path = ((const GatherPath *) path)->subpath;
				break;
			case T_GatherMergePath:
				path = ((const GatherMergePath *) path)->subpath;
				break;
			case T_AggPath:
				path = ((const AggPath *) path)->subpath;
				break;
			case T_SortPath:
				path = ((const SortPath *) path)->subpath;
				break;
			case T_ProjectionPath:
				path = ((const ProjectionPath *) path)->subpath;
				break;
			default:
				return 1;
		}
	}
}

double
gpucol_charged_share(const Path *path, double uncharged_ns)
{
	Cost uncharged = gpucol_cost_of_ns(uncharged_ns / count_processes(path));

	return uncharged > 0 ? path->total_cost / (path->total_cost + uncharged) : 1;
}

static double
uncharged_ns(const GpucolWork *work)
{
	if (work->tables == 0)
		return 0;
	return (work->kernel_ns - work->avoided_ns + work->rival_only_ns) * UNCHARGED_RATIO +
		   work->slow_call_ns;
}

Cost
gpucol_cost_work(const GpucolWork *work, const Path *rival, GpucolPlace *place)
{
	double share = work->pages > 0 ? work->pages_per_cpu / work->pages : 1;

	/* The planner charges a parallel plan for every page, though its workers share them, so ours count alike. */
	Cost cpu = seq_page_cost * work->pages +
			   gpucol_cost_of_ns(CPU_START_NS + work->tables * CPU_TABLE_NS +
								 Min(work->cpu_helpers, work->tables) * CPU_HELPERS_NS +
								 (work->pages * CPU_PAGE_NS + work->kernel_ns) * share +
								 work->cpu_only_ns);
	Cost gpu =
		Max(seq_page_cost * work->pages_per_reader,
			gpucol_cost_of_ns(work->streamed_pages * GPU_PAGE_NS + work->kernel_ns / GPU_SPEEDUP)) +
		gpucol_cost_of_ns(GPU_START_NS + work->tables * GPU_TABLE_NS);

	if (work->only_once)
		*place = GPUCOL_ON_CPU;
	else if (gpucol_device_setting != GPUCOL_DEVICE_AUTO)
		*place = gpucol_device_setting == GPUCOL_DEVICE_GPU ? GPUCOL_ON_GPU : GPUCOL_ON_CPU;
	else
		*place = gpu < cpu && gpucol_gpu_expected() ? GPUCOL_ON_GPU : GPUCOL_ON_CPU;
	return ((*place == GPUCOL_ON_GPU ? gpu : cpu) + gpucol_cost_of_ns(work->backend_ns)) *
		   gpucol_charged_share(rival, uncharged_ns(work));
}
