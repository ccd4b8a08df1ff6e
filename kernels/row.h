/*
 * row.h
 *		What a row function sees: values, and the team that works on the row.
 *
 * A row function is plain C that compiles for host and device.  It includes
 * no PostgreSQL header, allocates nothing and never raises: where it cannot
 * give PostgreSQL's exact answer it gives GPUCOL_RECHECK.
 */
#ifndef GPUCOL_ROW_H
#define GPUCOL_ROW_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define GPUCOL_ROW_FN static __host__ __device__ __forceinline__
#else
#define GPUCOL_ROW_FN static inline __attribute__((always_inline, unused))
#endif

/* The same for a large or rare part that many places call, which is compiled only once. */
#ifdef __CUDACC__
#define GPUCOL_ROW_ROUTINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define GPUCOL_ROW_ROUTINE static __attribute__((noinline, unused))
#endif

#define GPUCOL_LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Before a loop.  An array stays in registers only if the loops over it are unrolled. */
#if defined(__CUDA_ARCH__)
#define GPUCOL_UNROLL _Pragma("unroll")
#define GPUCOL_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define GPUCOL_UNROLL
#define GPUCOL_NO_UNROLL
#else
#define GPUCOL_UNROLL _Pragma("GCC unroll 12")
#define GPUCOL_NO_UNROLL
#endif

#ifdef __cplusplus
#define GPUCOL_EXTERN extern "C"
#else
#define GPUCOL_EXTERN extern
#endif

#define GPUCOL_WARP_SIZE 32

/*
 * Nothing can interrupt a thread within a row, and everyone waits for the card
 * meanwhile.  So a value of more bytes than this is left to the backend.
 */
#define GPUCOL_LONGEST_VALUE (2U << 20)

/*
 * In a loop that can take long over such a value.  A file of scalar functions
 * defines it to answer a cancel; a row function holds nothing, so it may raise.
 */
#ifndef GPUCOL_CHECKPOINT
#define GPUCOL_CHECKPOINT() ((void) 0)
#endif

/* In order of precedence: a strict function takes the greatest state of its arguments. */
typedef enum GpucolState
{
	GPUCOL_VALID = 0,
	GPUCOL_NULL = 1,
	GPUCOL_RECHECK = 2 /* unknown, perhaps an error: PostgreSQL must evaluate it */
} GpucolState;

/* One value of any GpucolType.  Only the fields of its type are set. */
typedef struct GpucolValue
{
	int64_t
		word; /* bool; integer, sign-extended; float, as a double's bits; low half of a decimal */
	int64_t		   high; /* high half of a decimal */
	const uint8_t *data; /* bytes, borrowed */
	uint32_t	   len;
	uint8_t		   state; /* GpucolState */
} GpucolValue;

/*
 * The threads that run a row function on one row, all with the same
 * arguments: one, or a whole warp for a long row.
 */
typedef struct GpucolTeam
{
	uint32_t lane;
	uint32_t size;
} GpucolTeam;

GPUCOL_ROW_FN GpucolTeam
gpucol_solo(void)
{
	GpucolTeam team = {0, 1};

	return team;
}

GPUCOL_ROW_FN GpucolValue
gpucol_no_value(GpucolState state)
{
	GpucolValue value = {0, 0, NULL, 0, (uint8_t) state};

	return value;
}

GPUCOL_ROW_FN GpucolValue
gpucol_integer(int64_t word)
{
	GpucolValue value = {word, 0, NULL, 0, GPUCOL_VALID};

	return value;
}

GPUCOL_ROW_FN GpucolValue
gpucol_float(double number)
{
	int64_t word;

	memcpy(&word, &number, sizeof(word));
	return gpucol_integer(word);
}

GPUCOL_ROW_FN double
gpucol_as_float(GpucolValue value)
{
	double number;

	memcpy(&number, &value.word, sizeof(number));
	return number;
}

GPUCOL_ROW_FN GpucolValue
gpucol_bytes(const uint8_t *data, uint32_t len)
{
	GpucolValue value = {0, 0, data, len, GPUCOL_VALID};

	return value;
}

/*
 * A decimal is mantissa / 10^scale, where scale is numeric's display scale
 * and so belongs to the value.  The scale takes the top byte of the 128 bits.
 */
#define GPUCOL_DECIMAL_DIGITS 35 /* |mantissa| < 10^35, scale <= 35 */

GPUCOL_ROW_FN GpucolValue
gpucol_decimal(__int128 mantissa, int scale)
{
	GpucolValue value = gpucol_integer((int64_t) mantissa);

	value.high =
		(int64_t) (((uint64_t) (mantissa >> 64) & (UINT64_MAX >> 8)) | (scale * (1ULL << 56)));
	return value;
}

GPUCOL_ROW_FN __int128
gpucol_decimal_mantissa(GpucolValue value)
{
	int64_t high = (int64_t) ((uint64_t) value.high << 8) >> 8;

	return (__int128) (((unsigned __int128) high << 64) | (uint64_t) value.word);
}

GPUCOL_ROW_FN int
gpucol_decimal_scale(GpucolValue value)
{
	return (int) ((uint64_t) value.high >> 56);
}

#endif
