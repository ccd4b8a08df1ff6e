/*
 * program_builder.h
 *		Put a GpucolProgram together, in the current memory context.
 *
 * The functions return column numbers, and asking for the same column twice
 * gives the same number.  Past a limit, or given GPUCOL_NO_COLUMN as an
 * argument, they return GPUCOL_NO_COLUMN, so callers check only at the end.
 */
#ifndef GPUCOL_PROGRAM_BUILDER_H
#define GPUCOL_PROGRAM_BUILDER_H

#include "nodes/pg_list.h"

#include "ops.h"
#include "program.h"

#define GPUCOL_MAX_CONSTANT_BYTES (128 * 1024 * 1024)

typedef struct GpucolBuilder GpucolBuilder;

extern GpucolBuilder *gpucol_builder_create(void);

extern int gpucol_add_input(GpucolBuilder *builder, GpucolType type, int index);
extern int gpucol_add_row_id(GpucolBuilder *builder);

/* Bytes are copied, to an address aligned to GPUCOL_ALIGN. */
extern int gpucol_add_constant(GpucolBuilder *builder, GpucolType type, GpucolValue value);

/* Further results have the same type and the next numbers. */
extern int gpucol_add_op(GpucolBuilder *builder, GpucolOp op, GpucolType type, int64 option,
						 int nargs, const int *args);

#define gpucol_add_call(builder, op, type, option, ...) \
	gpucol_add_op(builder, op, type, option, lengthof(((int[]) {__VA_ARGS__})), \
				  (int[]) {__VA_ARGS__})

/*
 * While a guard is in force, no one will look at the results for rows in which
 * its column has one of the outcomes of gpucol_op_test(), so costly operations
 * may skip them.  Guards nest, and live on the caller's stack.
 */
typedef struct GpucolGuard
{
	struct GpucolGuard *outer;
	int					column;
	int					outcomes;
} GpucolGuard;

extern void gpucol_push_guard(GpucolBuilder *builder, GpucolGuard *guard, int column, int outcomes);
extern void gpucol_pop_guard(GpucolBuilder *builder);

/* Put other guards, or none, in force, and return those that were. */
extern GpucolGuard *gpucol_swap_guards(GpucolBuilder *builder, GpucolGuard *guards);

extern bool gpucol_add_filter(GpucolBuilder *builder, int column);
extern bool gpucol_add_require(GpucolBuilder *builder, int column);
extern bool gpucol_add_output(GpucolBuilder *builder, int column);

/* Describe the next attribute of the heap tuples that the program reads. */
extern void gpucol_add_attribute(GpucolBuilder *builder, GpucolAttribute attribute);

extern GpucolType gpucol_column_type(const GpucolBuilder *builder, int column);

/* Steps that no output or filter needs are left out, so the program has its own numbers. */
extern GpucolProgram *gpucol_builder_finish(const GpucolBuilder *builder, GpucolSink sink);

/* The same, keeping of each batch the limit least rows by these columns, and few others. */
extern GpucolProgram *gpucol_builder_finish_top(GpucolBuilder *builder, const List *ranks,
												uint32 limit, bool keep_ties);

/* The CPU's time for a typical row, in nanoseconds, if its strings are that many times the typical length. */
extern double gpucol_program_cost(const GpucolProgram *program, double length_factor);

#endif
