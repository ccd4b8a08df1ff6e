/*
 * heap_reader.h
 *		Run a program over exactly the tuples of a table that a snapshot sees.
 */
#ifndef GPUCOL_HEAP_READER_H
#define GPUCOL_HEAP_READER_H

#include "residency.h"

typedef struct GpucolReader GpucolReader;

/* The result is valid during the call, which may send to the job but not receive. */
typedef void (*GpucolResultTaker)(void *arg, const GpucolBatch *result);

/* Sends the program.  The snapshot is an MVCC one.  The reader lives in the current memory context. */
extern GpucolReader *gpucol_reader_begin(Relation relation, Snapshot snapshot, GpucolJob *job,
										 const GpucolProgram *program, GpucolPurpose purpose);

/*
 * Do the next max_blocks blocks, in any order, or some of them if results pile
 * up, and hand over all of the job's results.  Returns false if none was left.
 * On return it holds no pin and has no helper running.
 */
extern bool gpucol_reader_advance(GpucolReader *reader, BlockNumber max_blocks,
								  GpucolResultTaker take, void *arg);

/* Go on from this block, whatever was done or asked for. */
extern void gpucol_reader_seek(GpucolReader *reader, BlockNumber block);

/* Whether all the blocks that have been asked for are done.  Only then can the program change. */
extern bool gpucol_reader_is_idle(const GpucolReader *reader);
extern void gpucol_reader_change_program(GpucolReader *reader, const GpucolProgram *program);

/* From a result's first column.  It is written in place, as copying one just made stalls the processor. */
static inline void
gpucol_read_row_id(const GpucolBatch *result, uint32 row, ItemPointer to)
{
	int64 id = gpucol_batch_word(result, 0, row);

	ItemPointerSet(to, (BlockNumber) (id >> 16), (OffsetNumber) id);
}

/*
 * Fetch and deform a row that a result named; the snapshot keeps its id from
 * being reused.  Values of a row that was left to PostgreSQL may be detoasted,
 * in the current context, so that they can be resident next time.
 */
extern void gpucol_reader_fetch(GpucolReader *reader, ItemPointer id, TupleTableSlot *slot,
								bool was_left);

extern void gpucol_reader_end(GpucolReader *reader);

typedef struct GpucolReaderProgress
{
	BlockNumber blocks_reached; /* asked for */
	BlockNumber blocks_done;	/* from the first on, without a gap */
	bool		scattered;		/* whether some later ones may be done too */
	uint64		resident_rows;
	int			most_helpers; /* at once */
} GpucolReaderProgress;

extern GpucolReaderProgress gpucol_reader_progress(const GpucolReader *reader);

#endif
