/*
 * program_builder.c
 *		Put a GpucolProgram together, sharing equal steps and dropping unused ones.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "device.h"
#include "program_builder.h"
#include "secret.h"

#define FIRST_POOL_SIZE 256
#define FIRST_STEPS 16

/* In nanoseconds.  Skipping rows takes steps of its own. */
#define WORTH_GUARDING 25

/* Outer guards are ignored, so that deep nesting stays linear. */
#define MAX_GUARDS 3

/* Each GpucolConstant and its bytes, aligned.  They may hold a key, so every copy is wiped. */
typedef struct Pool
{
	char  *data;
	size_t len;
	size_t capacity;
} Pool;

struct GpucolBuilder
{
	GpucolStep		  *steps;
	int				   nsteps;
	int				   capacity;
	struct known_hash *known; /* the steps, by what they compute */
	List			  *outputs;
	StringInfoData	   attributes;
	Pool			   constants;
	GpucolGuard		  *guard;
};

typedef struct KnownStep
{
	int	   column;
	uint32 hash;
	char   status;
} KnownStep;

/* The bytes that say what a step computes, if its kind and type are known. */
static GpucolValue
identity(const GpucolBuilder *builder, int column)
{
	const GpucolStep *step = &builder->steps[column];
	const char		 *constant;
	GpucolColumn	  view;

	if (step->kind != GPUCOL_STEP_CONSTANT)
		return gpucol_bytes((const uint8 *) step, sizeof(GpucolStep));
	constant = builder->constants.data + step->option;
	view = gpucol_constant_view(constant, step->type);
	return gpucol_bytes((const uint8 *) constant,
						sizeof(GpucolConstant) + gpucol_load(&view, 0).len);
}

static uint32
hash_step(const GpucolBuilder *builder, int column)
{
	GpucolValue bytes = identity(builder, column);

	return hash_bytes(bytes.data, (int) bytes.len);
}

static bool
same_step(const GpucolBuilder *builder, int a, int b)
{
	GpucolValue left = identity(builder, a);
	GpucolValue right = identity(builder, b);

	return builder->steps[a].kind == builder->steps[b].kind &&
		   builder->steps[a].type == builder->steps[b].type && left.len == right.len &&
		   memcmp(left.data, right.data, left.len) == 0;
}

#define SH_PREFIX known
#define SH_ELEMENT_TYPE KnownStep
#define SH_KEY_TYPE int
#define SH_KEY column
#define SH_HASH_KEY(table, key) hash_step((table)->private_data, key)
#define SH_EQUAL(table, a, b) same_step((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

GpucolBuilder *
gpucol_builder_create(void)
{
	GpucolBuilder *builder = palloc0(sizeof(GpucolBuilder));

	builder->capacity = FIRST_STEPS;
	builder->steps = palloc(builder->capacity * sizeof(GpucolStep));
	builder->known = known_create(CurrentMemoryContext, FIRST_STEPS, builder);
	initStringInfo(&builder->attributes);
	builder->constants = (Pool){gpucol_allocate_secret(FIRST_POOL_SIZE), 0, FIRST_POOL_SIZE};
	return builder;
}

/* Steps are compared as bytes, so their padding must be zero. */
static void
init_step(GpucolStep *step, GpucolStepKind kind, GpucolType type, int64 option)
{
	memset(step, 0, sizeof(GpucolStep));
	step->kind = kind;
	step->type = type;
	step->option = option;
}

static int
append_step(GpucolBuilder *builder, const GpucolStep *step)
{
	if (builder->nsteps == builder->capacity)
	{
		builder->capacity *= 2;
		builder->steps = repalloc(builder->steps, builder->capacity * sizeof(GpucolStep));
	}
	memcpy(&builder->steps[builder->nsteps], step, sizeof(GpucolStep));
	return builder->nsteps++;
}

/* The table compares steps by their numbers, so the wanted one is put at the end for a moment. */
static int
find_step(GpucolBuilder *builder, const GpucolStep *step)
{
	const KnownStep *equal = known_lookup(builder->known, append_step(builder, step));

	builder->nsteps--;
	return equal != NULL ? equal->column : GPUCOL_NO_COLUMN;
}

static int
add_step(GpucolBuilder *builder, const GpucolStep *step, int nresults)
{
	int		   column = find_step(builder, step);
	GpucolStep further;
	bool	   found;

	if (column != GPUCOL_NO_COLUMN || builder->nsteps + nresults > GPUCOL_MAX_STEPS)
		return column;
	column = append_step(builder, step);
	(void) known_insert(builder->known, column, &found);

	init_step(&further, GPUCOL_STEP_RESULT, step->type, 0);
	further.nargs = 1;
	further.args[0] = column;
	for (int i = 1; i < nresults; i++)
		append_step(builder, &further);
	return column;
}

int
gpucol_add_input(GpucolBuilder *builder, GpucolType type, int index)
{
	GpucolStep step;

	init_step(&step, GPUCOL_STEP_INPUT, type, index);
	return add_step(builder, &step, 1);
}

int
gpucol_add_row_id(GpucolBuilder *builder)
{
	GpucolStep step;

	init_step(&step, GPUCOL_STEP_ROW_ID, GPUCOL_INT8, 0);
	return add_step(builder, &step, 1);
}

static void
append_aligned(Pool *pool, const void *data, size_t size)
{
	size_t end = pool->len + GPUCOL_ALIGN_UP(size);

	if (end > pool->capacity)
	{
		pool->capacity = Max(end + FIRST_POOL_SIZE, 2 * pool->capacity);
		pool->data = memcpy(gpucol_allocate_secret(pool->capacity), pool->data, pool->len);
	}
	if (size > 0)
		memcpy(pool->data + pool->len, data, size);
	memset(pool->data + pool->len + size, 0, end - pool->len - size);
	pool->len = end;
}

int
gpucol_add_constant(GpucolBuilder *builder, GpucolType type, GpucolValue value)
{
	Pool		  *pool = &builder->constants;
	GpucolConstant constant;
	GpucolColumn column = {&constant.value, &constant.state, (uint8 *) value.data, 1, type, false};
	GpucolStep	 step;
	size_t		 start = pool->len;
	int			 nsteps = builder->nsteps;
	int			 added;

	if (start + value.len > GPUCOL_MAX_CONSTANT_BYTES)
		return GPUCOL_NO_COLUMN;
	memset(&constant, 0, sizeof(constant));
	constant.state = value.state;
	if (value.state == GPUCOL_VALID)
		gpucol_store(&column, 0, value);
	append_aligned(pool, &constant, sizeof(constant));
	if (type == GPUCOL_BYTES && value.state == GPUCOL_VALID)
		append_aligned(pool, value.data, value.len);

	init_step(&step, GPUCOL_STEP_CONSTANT, type, (int64) start);
	added = add_step(builder, &step, 1);
	if (builder->nsteps == nsteps)
		pool->len = start;
	return added;
}

/* False if one is missing. */
static bool
set_arguments(GpucolStep *step, int nargs, const int *args)
{
	step->nargs = nargs;
	for (int i = 0; i < nargs; i++)
	{
		if (args[i] == GPUCOL_NO_COLUMN)
			return false;
		step->args[i] = args[i];
	}
	return true;
}

/* Compute a number or truth value from constants at once, and not for every row. */
static int
fold_constants(GpucolBuilder *builder, const GpucolStep *step, const int *args)
{
	GpucolLaunch   launch = {.op = step->op, .nargs = gpucol_ops[step->op].nargs, .nrows = 1};
	GpucolConstant result = {};

	if (gpucol_ops[step->op].shape != GPUCOL_SHAPE_MAP || gpucol_ops[step->op].nresults > 1 ||
		step->type == GPUCOL_BYTES)
		return GPUCOL_NO_COLUMN;
	for (int i = 0; i < launch.nargs; i++)
	{
		if (args[i] == GPUCOL_NO_COLUMN || builder->steps[args[i]].kind != GPUCOL_STEP_CONSTANT)
			return GPUCOL_NO_COLUMN;
	}

	launch.call =
		(GpucolCall){.option = step->option, .result_type = step->type, .team = gpucol_solo()};
	for (int i = 0; i < launch.nargs; i++)
	{
		const GpucolStep *arg = &builder->steps[args[i]];

		launch.args[i] = gpucol_constant_view(builder->constants.data + arg->option, arg->type);
		launch.call.arg_types |= (uint64) arg->type << (4 * i);
	}
	launch.results[0] = gpucol_constant_view(&result, step->type);
	gpucol_host_run_op(&launch);
	return gpucol_add_constant(builder, step->type, gpucol_load(&launch.results[0], 0));
}

void
gpucol_push_guard(GpucolBuilder *builder, GpucolGuard *guard, int column, int outcomes)
{
	*guard = (GpucolGuard){builder->guard, column, outcomes};
	builder->guard = guard;
}

void
gpucol_pop_guard(GpucolBuilder *builder)
{
	builder->guard = builder->guard->outer;
}

GpucolGuard *
gpucol_swap_guards(GpucolBuilder *builder, GpucolGuard *guards)
{
	GpucolGuard *were = builder->guard;

	builder->guard = guards;
	return were;
}

/* True where the guards let a row be skipped. */
static int
skipped_rows(GpucolBuilder *builder)
{
	int skips[MAX_GUARDS] = {GPUCOL_NO_COLUMN};
	int count = 0;

	for (const GpucolGuard *guard = builder->guard; guard != NULL && count < MAX_GUARDS;
		 guard = guard->outer)
		skips[count++] = guard->outcomes == GPUCOL_IF_TRUE ?
							 guard->column :
							 gpucol_add_call(builder, GPUCOL_OP_TEST, GPUCOL_BOOL, guard->outcomes,
											 guard->column);

	/* Outermost first: where it skips, an inner guard's column means nothing. */
	for (int i = count - 2; i >= 0; i--)
		skips[i] =
			gpucol_add_call(builder, GPUCOL_OP_JUNCTION, GPUCOL_BOOL, true, skips[i + 1], skips[i]);
	return skips[0];
}

/* The column, but NULL in the rows that may be skipped, so that a strict operation passes them by. */
static int
guard_column(GpucolBuilder *builder, int column)
{
	int skipped = skipped_rows(builder);

	for (const GpucolStep *step = &builder->steps[column]; step->kind == GPUCOL_STEP_OP;
		 step = &builder->steps[step->args[0]])
	{
		if (step->op == GPUCOL_OP_NULL_IF && step->args[1] == skipped)
			return column;
		if ((gpucol_ops[step->op].flags & GPUCOL_STRICT) == 0)
			break;
	}
	return gpucol_add_call(builder, GPUCOL_OP_NULL_IF, builder->steps[column].type, 0, column,
						   skipped);
}

static bool
is_worth_guarding(const GpucolBuilder *builder, const GpucolStep *step)
{
	const GpucolOpInfo *info = &gpucol_ops[step->op];

	/* A quarter of the steps, so that guards leave room for what is needed. */
	return builder->guard != NULL && info->cost >= WORTH_GUARDING &&
		   (info->flags & GPUCOL_STRICT) != 0 &&
		   builder->steps[step->args[0]].kind != GPUCOL_STEP_CONSTANT &&
		   builder->nsteps < GPUCOL_MAX_STEPS / 4;
}

int
gpucol_add_op(GpucolBuilder *builder, GpucolOp op, GpucolType type, int64 option, int nargs,
			  const int *args)
{
	const GpucolOpInfo *info = &gpucol_ops[op];
	GpucolStep			step;
	int					folded;

	if (info->shape == GPUCOL_SHAPE_FOLD ? nargs < 1 || nargs > GPUCOL_MAX_ARGS :
										   nargs != info->nargs)
		elog(ERROR, "operation %s cannot take %d arguments", info->name, nargs);

	init_step(&step, GPUCOL_STEP_OP, type, option);
	step.op = op;
	folded = fold_constants(builder, &step, args);
	if (folded != GPUCOL_NO_COLUMN || !set_arguments(&step, nargs, args))
		return folded;
	if (is_worth_guarding(builder, &step) && find_step(builder, &step) == GPUCOL_NO_COLUMN)
		step.args[0] = guard_column(builder, args[0]);
	return add_step(builder, &step, info->nresults);
}

static bool
add_row_test(GpucolBuilder *builder, GpucolStepKind kind, int column)
{
	GpucolStep step;

	init_step(&step, kind, GPUCOL_BOOL, 0);
	return set_arguments(&step, 1, &column) && add_step(builder, &step, 1) != GPUCOL_NO_COLUMN;
}

bool
gpucol_add_filter(GpucolBuilder *builder, int column)
{
	return add_row_test(builder, GPUCOL_STEP_FILTER, column);
}

bool
gpucol_add_require(GpucolBuilder *builder, int column)
{
	return add_row_test(builder, GPUCOL_STEP_REQUIRE, column);
}

bool
gpucol_add_output(GpucolBuilder *builder, int column)
{
	if (column == GPUCOL_NO_COLUMN)
		return false;
	builder->outputs = lappend_int(builder->outputs, column);
	return true;
}

void
gpucol_add_attribute(GpucolBuilder *builder, GpucolAttribute attribute)
{
	appendBinaryStringInfo(&builder->attributes, (const char *) &attribute, sizeof(attribute));
}

GpucolType
gpucol_column_type(const GpucolBuilder *builder, int column)
{
	return column == GPUCOL_NO_COLUMN ? GPUCOL_BOOL : builder->steps[column].type;
}

static bool *
find_needed_steps(const GpucolBuilder *builder, const List *ranks)
{
	bool	 *needed = palloc0((builder->nsteps + 1) * sizeof(bool));
	ListCell *cell;

	foreach(cell, builder->outputs)
		needed[lfirst_int(cell)] = true;
	foreach(cell, ranks)
		needed[lfirst_int(cell)] = true;

	for (int i = builder->nsteps - 1; i >= 0; i--)
	{
		const GpucolStep *step = &builder->steps[i];

		needed[i] |= step->kind == GPUCOL_STEP_FILTER || step->kind == GPUCOL_STEP_REQUIRE;
		for (int arg = 0; needed[i] && arg < step->nargs; arg++)
			needed[step->args[arg]] = true;
	}

	/* An operation makes all of its results. */
	for (int i = 0; i < builder->nsteps; i++)
	{
		if (builder->steps[i].kind == GPUCOL_STEP_RESULT)
			needed[i] = needed[builder->steps[i].args[0]];
	}
	return needed;
}

static GpucolProgram *
allocate_program(const GpucolBuilder *builder, size_t *constants_at)
{
	GpucolProgram  header = {};
	GpucolProgram *program;

	header.noutputs = list_length(builder->outputs);
	header.nattributes = builder->attributes.len / sizeof(GpucolAttribute);
	header.steps_at = GPUCOL_ALIGN_UP(sizeof(GpucolProgram));
	header.outputs_at = header.steps_at + GPUCOL_ALIGN_UP(builder->nsteps * sizeof(GpucolStep));
	header.attributes_at = header.outputs_at + GPUCOL_ALIGN_UP(header.noutputs * sizeof(uint16));
	*constants_at = header.attributes_at + GPUCOL_ALIGN_UP((size_t) builder->attributes.len);
	header.size = *constants_at + builder->constants.len;

	program = gpucol_allocate_secret(header.size);
	*program = header;
	memcpy((char *) program + header.attributes_at, builder->attributes.data,
		   builder->attributes.len);
	memcpy((char *) program + *constants_at, builder->constants.data, builder->constants.len);
	return program;
}

static GpucolProgram *
finish(const GpucolBuilder *builder, GpucolSink sink, const List *ranks)
{
	size_t		   constants_at;
	GpucolProgram *program = allocate_program(builder, &constants_at);
	GpucolStep	  *steps = (GpucolStep *) gpucol_program_steps(program);
	uint16		  *outputs = (uint16 *) gpucol_program_outputs(program);
	bool		  *needed = find_needed_steps(builder, ranks);
	uint16		  *renumbered = palloc0((builder->nsteps + 1) * sizeof(uint16));
	ListCell	  *cell;

	for (int i = 0; i < builder->nsteps; i++)
	{
		GpucolStep *step = &steps[program->nsteps];

		if (!needed[i])
			continue;
		renumbered[i] = program->nsteps++;
		*step = builder->steps[i];
		for (int arg = 0; arg < step->nargs; arg++)
			step->args[arg] = renumbered[step->args[arg]];
		if (step->kind == GPUCOL_STEP_CONSTANT)
			step->option += (int64) constants_at;
	}
	foreach(cell, builder->outputs)
		*outputs++ = renumbered[lfirst_int(cell)];
	program->sink = sink;
	foreach(cell, ranks)
		program->ranks[program->nranks++] = renumbered[lfirst_int(cell)];

	pfree(needed);
	pfree(renumbered);
	return program;
}

GpucolProgram *
gpucol_builder_finish(const GpucolBuilder *builder, GpucolSink sink)
{
	return finish(builder, sink, NIL);
}

GpucolProgram *
gpucol_builder_finish_top(GpucolBuilder *builder, const List *ranks, uint32 limit, bool keep_ties)
{
	GpucolProgram *program = finish(builder, GPUCOL_SINK_KEPT_ROWS, ranks);

	program->limit = limit;
	program->keep_ties = keep_ties;
	return program;
}

static bool
takes_strings(const GpucolStep *steps, const GpucolStep *step)
{
	for (int i = 0; i < step->nargs; i++)
	{
		if (steps[step->args[i]].type == GPUCOL_BYTES &&
			steps[step->args[i]].kind != GPUCOL_STEP_CONSTANT)
			return true;
	}
	return false;
}

double
gpucol_program_cost(const GpucolProgram *program, double length_factor)
{
	const GpucolStep *steps = gpucol_program_steps(program);
	double			  cost = 0;

	for (uint32 i = 0; i < program->nsteps; i++)
	{
		if (steps[i].kind == GPUCOL_STEP_OP)
			cost += gpucol_ops[steps[i].op].cost *
					(takes_strings(steps, &steps[i]) ? length_factor : 1);
	}
	return cost;
}
