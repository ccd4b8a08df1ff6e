/*
 * frame.h
 *		One run of a program over one batch of rows.
 *
 * A source creates the frame and binds the program's inputs, the frame runs
 * the steps, and a sink takes the outputs.  All lives in the workspace.
 */
#ifndef GPUCOL_FRAME_H
#define GPUCOL_FRAME_H

#include "program.h"
#include "reorder.h"

typedef struct GpucolLoadedProgram
{
	const GpucolProgram *host;
	const GpucolProgram *device;
} GpucolLoadedProgram;

typedef struct GpucolVariable
{
	GpucolColumn column;
	uint64_t	 max_bytes; /* of all its strings together */
	bool		 may_recheck;
	uint32_t	 last_use; /* a step; beyond them all for an output */

	/* A string is a piece of the bytes of its origin, which may be itself. */
	uint32_t origin;
	uint32_t bytes_last_use; /* of an origin, by any of its pieces */
	uint32_t built;			 /* bytes that an origin has allocated */
} GpucolVariable;

typedef struct GpucolFrame
{
	GpucolWorkspace	   *space;
	GpucolLoadedProgram program;
	uint32_t			nrows;
	uint8_t			   *row_states;	 /* NULL while every row is in */
	bool				may_recheck; /* whether a row might have been left to PostgreSQL */
	bool may_narrow; /* whether rows that are out may be removed, which moves the others */
	GpucolVariable *variables; /* one for each step */
	uint64_t		room;	   /* for more built strings */
} GpucolFrame;

/* An attribute of heap tuples, or GPUCOL_ATTRIBUTE_COUNT, as a column. */
typedef struct GpucolInput
{
	int16_t attribute;
	uint8_t type; /* GpucolType */
} GpucolInput;

/* Pages and the rows that they make. */
typedef struct GpucolDeformed
{
	const uint8_t  *pages;
	const uint32_t *chosen; /* which of them; NULL for all */
	const uint64_t *first_rows;
	uint32_t		npages;
	uint32_t		nrows;

	/* gpucol_deform() sets these. */
	uint8_t *row_states;
	int64_t *row_ids;
} GpucolDeformed;

/* The inputs are in order, and the program describes the attributes. */
extern void gpucol_deform(GpucolDeformed *rows, GpucolWorkspace *space, GpucolLoadedProgram program,
						  uint32_t ninputs, const GpucolInput *inputs, GpucolColumn *columns);

/* These return false if the device has failed. */
extern bool gpucol_frame_init(GpucolFrame *frame, GpucolWorkspace *space,
							  GpucolLoadedProgram program, uint32_t nrows);
extern bool gpucol_frame_bind_columns(GpucolFrame *frame, const GpucolColumn *columns,
									  uint64_t nbytes);
extern bool gpucol_frame_init_pages(GpucolFrame *frame, GpucolWorkspace *space,
									GpucolLoadedProgram program, const uint8_t *pages,
									uint32_t npages, uint32_t *nvisible);
extern bool gpucol_frame_run(GpucolFrame *frame);

/* After the filter at this step, remove the rows that are out, if that is likely to pay. */
extern void gpucol_frame_narrow(GpucolFrame *frame, uint32_t filter);

/* Drop rows by the program's ranks.  The frame has row states, and more rows than the limit. */
extern void gpucol_frame_keep_top(GpucolFrame *frame);

/* The program's outputs, with room for one more column; NULL on failure. */
extern GpucolColumn *gpucol_frame_outputs(GpucolFrame *frame);

/* The positions, from 1, of the rows whose state has its bit in wanted. */
extern int64_t *gpucol_frame_select(GpucolFrame *frame, uint32_t wanted, uint32_t *count);

#endif
