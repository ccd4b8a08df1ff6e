/*
 * chunk.h
 *		Read and classify a string many bytes at a time.
 *
 * Every read here stays within the aligned 16-byte words that hold the bytes
 * asked for.  Columns promise that much, and it is true of any string in host
 * memory, since such a word never crosses a page.  AddressSanitizer does not
 * know that, so strings in unit tests need padding.  PostgreSQL's have none, and
 * a sanitized build that reads them defines GPUCOL_UNPADDED_STRINGS.
 *
 * A test of a chunk gives a chunk of flags, in the top bit of each byte.
 */
#ifndef GPUCOL_CHUNK_H
#define GPUCOL_CHUNK_H

#include "row.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gpucol needs a little-endian processor"
#endif

#define GPUCOL_CHUNK_SIZE 16

#ifdef GPUCOL_UNPADDED_STRINGS
#define GPUCOL_WORD_READER GPUCOL_ROW_ROUTINE __attribute__((no_sanitize_address))
#else
#define GPUCOL_WORD_READER GPUCOL_ROW_FN
#endif

#define GPUCOL_ROTATE(word, by) ((word) << (by) | (word) >> (8 * sizeof(word) - (by)))

#if defined(__SSE2__) && !defined(__CUDACC__)

#include <emmintrin.h>

typedef __m128i GpucolChunk;

GPUCOL_WORD_READER GpucolChunk
gpucol_load_chunk(const uint8_t *aligned)
{
	return _mm_load_si128((const __m128i *) aligned);
}

GPUCOL_ROW_FN GpucolChunk
gpucol_flag_byte(GpucolChunk chunk, uint8_t byte)
{
	return _mm_cmpeq_epi8(chunk, _mm_set1_epi8((char) byte));
}

GPUCOL_ROW_FN GpucolChunk
gpucol_flag_range(GpucolChunk chunk, uint8_t first, uint8_t last)
{
	GpucolChunk above_first = _mm_sub_epi8(chunk, _mm_set1_epi8((char) first));

	return gpucol_flag_byte(_mm_subs_epu8(above_first, _mm_set1_epi8((char) (last - first))), 0);
}

GPUCOL_ROW_FN GpucolChunk
gpucol_set_bits(GpucolChunk chunk, uint8_t bits)
{
	return _mm_or_si128(chunk, _mm_set1_epi8((char) bits));
}

GPUCOL_ROW_FN GpucolChunk
gpucol_either(GpucolChunk a, GpucolChunk b)
{
	return _mm_or_si128(a, b);
}

GPUCOL_ROW_FN uint32_t
gpucol_flag_bits(GpucolChunk flags)
{
	return (uint32_t) _mm_movemask_epi8(flags);
}

#else

#define GPUCOL_EACH_BYTE(byte) (0x01010101U * (uint32_t) (byte))

typedef struct __attribute__((aligned(GPUCOL_CHUNK_SIZE), may_alias)) GpucolChunk
{
	uint32_t words[4];
} GpucolChunk;

GPUCOL_WORD_READER GpucolChunk
gpucol_load_chunk(const uint8_t *aligned)
{
	return *(const GpucolChunk *) aligned;
}

/* Sums of seven-bit values carry into the flag and no further. */
GPUCOL_ROW_FN GpucolChunk
gpucol_flag_byte(GpucolChunk chunk, uint8_t byte)
{
	for (int i = 0; i < 4; i++)
	{
		uint32_t low = chunk.words[i] & GPUCOL_EACH_BYTE(0x7F);
		uint32_t low_differs = (low ^ GPUCOL_EACH_BYTE(byte & 0x7F)) + GPUCOL_EACH_BYTE(0x7F);

		chunk.words[i] = ~(low_differs | (chunk.words[i] ^ GPUCOL_EACH_BYTE(byte & 0x80)));
	}
	return chunk;
}

GPUCOL_ROW_FN uint32_t
gpucol_flag_at_least(uint32_t word, uint8_t least)
{
	uint32_t low_reaches =
		(word & GPUCOL_EACH_BYTE(0x7F)) + GPUCOL_EACH_BYTE(0x80 - (least & 0x7F));

	return least < 0x80 ? low_reaches | word : low_reaches & word;
}

GPUCOL_ROW_FN GpucolChunk
gpucol_flag_range(GpucolChunk chunk, uint8_t first, uint8_t last)
{
	for (int i = 0; i < 4; i++)
		chunk.words[i] = (first == 0 ? ~0U : gpucol_flag_at_least(chunk.words[i], first)) &
						 (last == 0xFF ? ~0U : ~gpucol_flag_at_least(chunk.words[i], last + 1));
	return chunk;
}

/* Set some bits in every byte, so that one test serves several bytes. */
GPUCOL_ROW_FN GpucolChunk
gpucol_set_bits(GpucolChunk chunk, uint8_t bits)
{
	for (int i = 0; i < 4; i++)
		chunk.words[i] |= GPUCOL_EACH_BYTE(bits);
	return chunk;
}

GPUCOL_ROW_FN GpucolChunk
gpucol_either(GpucolChunk a, GpucolChunk b)
{
	for (int i = 0; i < 4; i++)
		a.words[i] |= b.words[i];
	return a;
}

/* Bit i of the result is the flag of byte i. */
GPUCOL_ROW_FN uint32_t
gpucol_flag_bits(GpucolChunk flags)
{
	uint32_t *words = flags.words;

	for (int i = 0; i < 4; i++)
		words[i] &= GPUCOL_EACH_BYTE(0x80);
#ifdef __CUDA_ARCH__
	return __dp4a(words[0], 0x08040201U,
				  __dp4a(words[1], 0x80402010U,
						 __dp4a(words[2], 0x08040201U, __dp4a(words[3], 0x80402010U, 0U)) << 8)) >>
		   7;
#else
	for (int i = 0; i < 4; i++)
		words[i] = words[i] * 0x00204081U >> 28;
	return words[0] | words[1] << 4 | words[2] << 8 | words[3] << 12;
#endif
}

#endif

/* The position of the lowest bit set; there is one. */
GPUCOL_ROW_FN int
gpucol_lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
	return __ffs((int) bits) - 1;
#else
	return __builtin_ctz(bits);
#endif
}

/* The position after the highest bit set, or 0. */
GPUCOL_ROW_FN int
gpucol_bit_length(uint32_t bits)
{
#ifdef __CUDA_ARCH__
	return 32 - __clz((int) bits);
#else
	return 63 - __builtin_clzll((uint64_t) bits << 1 | 1);
#endif
}

/* From one to eight bytes at any address, as a little-endian number. */
GPUCOL_WORD_READER uint64_t
gpucol_read_bytes(const uint8_t *data, uint32_t count)
{
	typedef uint64_t __attribute__((may_alias)) Word;

	uint32_t	skip = (uint32_t) (uintptr_t) data % 8;
	const Word *words = (const Word *) (data - skip);
	uint64_t	number;

#ifndef __CUDA_ARCH__
	if (__builtin_constant_p(count))
	{
		number = 0;
		memcpy(&number, data, count);
		return number;
	}
#endif
	number = words[0] >> (8 * skip);
	if (skip + count > 8)
		number |= words[1] << (64 - 8 * skip);
	return number & (UINT64_MAX >> (64 - 8 * count));
}

GPUCOL_ROW_FN bool
gpucol_same_bytes(const uint8_t *a, const uint8_t *b, uint32_t len)
{
	for (; len > 8; a += 8, b += 8, len -= 8)
	{
		if (gpucol_read_bytes(a, 8) != gpucol_read_bytes(b, 8))
			return false;
	}
	return len == 0 || gpucol_read_bytes(a, len) == gpucol_read_bytes(b, len);
}

/* Each member of the team copies its share. */
GPUCOL_ROW_FN void
gpucol_copy_bytes(GpucolTeam team, uint8_t *to, const uint8_t *from, uint32_t len)
{
#ifdef __CUDA_ARCH__
	/* Four loads are under way before the first store waits. */
	GPUCOL_NO_UNROLL
	for (int32_t at = (int32_t) team.lane; at < (int32_t) len; at += 4 * team.size)
	{
		int32_t	 left = (int32_t) len - at;
		uint32_t bytes[4];

		GPUCOL_UNROLL
		for (int i = 0; i < 4; i++)
			bytes[i] = i * (int32_t) team.size < left ? (from + at)[i * team.size] : 0;
		GPUCOL_UNROLL
		for (int i = 0; i < 4; i++)
		{
			if (i * (int32_t) team.size < left)
				(to + at)[i * team.size] = (uint8_t) bytes[i];
		}
	}
#else
	(void) team;
	if (len > 0)
		memcpy(to, from, len);
#endif
}

#endif
