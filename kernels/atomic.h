/*
 * atomic.h
 *		Updates that threads share on a GPU.  The host runs one row at a time.
 *
 * Each returns the old value, if any.
 */
#ifndef GPUCOL_ATOMIC_H
#define GPUCOL_ATOMIC_H

#ifdef __CUDACC__
#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>
#endif

#include "row.h"

GPUCOL_ROW_FN uint64_t
gpucol_atomic_add(uint64_t *word, uint64_t term)
{
#ifdef __CUDA_ARCH__
	return atomicAdd((unsigned long long *) word, term);
#else
	return (*word += term) - term;
#endif
}

/* The same, for a counter that every thread uses: a warp adds once, as a word takes one addition at a time. */
GPUCOL_ROW_FN uint64_t
gpucol_atomic_take(uint64_t *counter, uint64_t amount)
{
#ifdef __CUDA_ARCH__
	auto	 warp = cooperative_groups::coalesced_threads();
	uint64_t end = cooperative_groups::inclusive_scan(warp, amount);
	uint64_t start = warp.thread_rank() == warp.size() - 1 ? gpucol_atomic_add(counter, end) : 0;

	return warp.shfl(start, warp.size() - 1) + end - amount;
#else
	return gpucol_atomic_add(counter, amount);
#endif
}

GPUCOL_ROW_FN void
gpucol_atomic_add_float(uint64_t *word, double term)
{
#ifdef __CUDA_ARCH__
	atomicAdd((double *) word, term);
#else
	*word = (uint64_t) gpucol_float(gpucol_as_float(gpucol_integer((int64_t) *word)) + term).word;
#endif
}

GPUCOL_ROW_FN void
gpucol_atomic_max(uint64_t *word, uint64_t candidate)
{
	/* A maximum soon stops changing, and a stale read can only be too low. */
	if (*word >= candidate)
		return;
#ifdef __CUDA_ARCH__
	atomicMax((unsigned long long *) word, candidate);
#else
	*word = candidate;
#endif
}

/* Set a word that is zero.  A word that is not zero must stay as it is while the kernel runs. */
GPUCOL_ROW_FN uint64_t
gpucol_atomic_claim(uint64_t *word, uint64_t claim)
{
	uint64_t old = *word;

	if (old != 0)
		return old;
#ifdef __CUDA_ARCH__
	/* The zero may be a stale line of cache, and failing swaps queue up behind a hot key. */
	old = *(volatile uint64_t *) word;
	return old != 0 ? old : atomicCAS((unsigned long long *) word, 0, claim);
#else
	*word = claim;
	return 0;
#endif
}

#endif
