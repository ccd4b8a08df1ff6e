/*
 * hmac.h
 *		HMAC (RFC 2104) with SHA-256 (FIPS 180-4).
 *
 * The key's two padded blocks are hashed once, so a short value costs two
 * blocks and not four.  Those two states are as secret as the key.
 */
#ifndef GPUCOL_HMAC_H
#define GPUCOL_HMAC_H

#include "chunk.h"
#include "sha256_x86.h"

#define GPUCOL_SHA256_SIZE 32
#define GPUCOL_SHA256_BLOCK_SIZE 64
#define GPUCOL_SHA256_WORDS 8
#define GPUCOL_SHA256_BLOCK_WORDS 16

#define GPUCOL_SHA256_CONSTANTS \
	0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, \
		0xAB1C5ED5, 0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, \
		0x9BDC06A7, 0xC19BF174, 0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, \
		0x4A7484AA, 0x5CB0A9DC, 0x76F988DA, 0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, \
		0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967, 0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, \
		0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85, 0xA2BFE8A1, 0xA81A664B, \
		0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070, 0x19A4C116, \
		0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3, \
		0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, \
		0xC67178F2

typedef struct GpucolSha256
{
	uint32_t words[GPUCOL_SHA256_WORDS];
} GpucolSha256;

typedef struct GpucolHmacKey
{
	GpucolSha256 inner;
	GpucolSha256 outer;
} GpucolHmacKey;

/* Unrolled, the schedule and the state stay in registers. */
#if defined(__CUDACC__)
#define GPUCOL_UNROLL_ROUNDS GPUCOL_UNROLL
#else
#define GPUCOL_UNROLL_ROUNDS _Pragma("GCC unroll 64")
#endif

GPUCOL_ROW_FN GpucolSha256
gpucol_sha256_start(void)
{
	GpucolSha256 state = {{0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C,
						   0x1F83D9AB, 0x5BE0CD19}};

	return state;
}

GPUCOL_ROW_FN uint32_t
gpucol_rotate_right(uint32_t word, int by)
{
	return GPUCOL_ROTATE(word, 32 - by);
}

GPUCOL_ROW_FN void
gpucol_sha256_rounds(GpucolSha256 *state, uint32_t *block)
{
	const uint32_t constants[] = {GPUCOL_SHA256_CONSTANTS};
	GpucolSha256   work = *state;
	uint32_t	  *v = work.words;

	GPUCOL_UNROLL_ROUNDS
	for (int round = 0; round < 64; round++)
	{
		uint32_t early = block[(round + 1) % 16];
		uint32_t late = block[(round + 14) % 16];
		uint32_t sum = v[7] + constants[round] + block[round % 16] +
					   (v[6] ^ (v[4] & (v[5] ^ v[6]))) +
					   (gpucol_rotate_right(v[4], 6) ^ gpucol_rotate_right(v[4], 11) ^
						gpucol_rotate_right(v[4], 25));
		uint32_t mix = ((v[0] & v[1]) | (v[2] & (v[0] | v[1]))) + (gpucol_rotate_right(v[0], 2) ^
																   gpucol_rotate_right(v[0], 13) ^
																   gpucol_rotate_right(v[0], 22));

		GPUCOL_UNROLL
		for (int i = GPUCOL_SHA256_WORDS - 1; i > 0; i--)
			v[i] = v[i - 1];
		v[4] += sum;
		v[0] = sum + mix;
		if (round < 48)
			block[round % 16] +=
				block[(round + 9) % 16] +
				(gpucol_rotate_right(early, 7) ^ gpucol_rotate_right(early, 18) ^ early >> 3) +
				(gpucol_rotate_right(late, 17) ^ gpucol_rotate_right(late, 19) ^ late >> 10);
	}
	GPUCOL_UNROLL
	for (int i = 0; i < GPUCOL_SHA256_WORDS; i++)
		state->words[i] += v[i];
}

/* Take in blocks of words, or of a message's bytes, if the processor has instructions for it. */
GPUCOL_ROW_FN bool
gpucol_sha256_natively(GpucolSha256 *state, const void *blocks, uint32_t count, bool are_bytes)
{
#ifdef GPUCOL_SHA256_X86
	static const uint32_t constants[] = {GPUCOL_SHA256_CONSTANTS};

	if (count > 0 && gpucol_has_sha_instructions())
	{
		gpucol_sha256_blocks_x86(state->words, blocks, count, are_bytes, constants);
		return true;
	}
#endif
	return false;
}

/* Take in one block, which may be overwritten. */
GPUCOL_ROW_FN void
gpucol_sha256_block(GpucolSha256 *state, uint32_t *block)
{
	if (!gpucol_sha256_natively(state, block, 1, false))
		gpucol_sha256_rounds(state, block);
}

GPUCOL_ROW_FN uint32_t
gpucol_swap_bytes(uint32_t word)
{
#ifdef __CUDA_ARCH__
	return __byte_perm(word, 0, 0x0123);
#else
	return __builtin_bswap32(word);
#endif
}

/* The big-endian word at a position of a message that is followed by a marker, then zeroes. */
GPUCOL_ROW_FN uint32_t
gpucol_message_word(GpucolValue message, uint32_t at, uint32_t marker)
{
	uint32_t left = message.len - at;

	if (at > message.len)
		return 0;
	if (left >= 4)
		return gpucol_swap_bytes((uint32_t) gpucol_read_bytes(message.data + at, 4));
	return gpucol_swap_bytes(
		(left > 0 ? (uint32_t) gpucol_read_bytes(message.data + at, left) : 0) | marker
																					 << 8 * left);
}

GPUCOL_ROW_FN void
gpucol_message_block(GpucolValue message, uint32_t at, uint32_t *block)
{
	GPUCOL_UNROLL_ROUNDS
	for (int i = 0; i < GPUCOL_SHA256_BLOCK_WORDS; i++)
		block[i] = gpucol_message_word(message, at + 4 * i, 0x80);
}

/* The hash of a message, from a state that has taken in some bytes before it. */
GPUCOL_ROW_FN GpucolSha256
gpucol_sha256_finish(GpucolSha256 state, uint32_t before, GpucolValue message)
{
	uint64_t bits = 8 * ((uint64_t) before + message.len);
	uint32_t last = (message.len + 8) / GPUCOL_SHA256_BLOCK_SIZE * GPUCOL_SHA256_BLOCK_SIZE;
	uint32_t whole = message.len / GPUCOL_SHA256_BLOCK_SIZE;
	uint32_t taken = gpucol_sha256_natively(&state, message.data, whole, true) ? whole : 0;

	GPUCOL_NO_UNROLL
	for (uint32_t at = taken * GPUCOL_SHA256_BLOCK_SIZE; at <= last; at += GPUCOL_SHA256_BLOCK_SIZE)
	{
		uint32_t block[GPUCOL_SHA256_BLOCK_WORDS];

		GPUCOL_CHECKPOINT();
		gpucol_message_block(message, at, block);
		if (at == last)
		{
			block[14] = (uint32_t) (bits >> 32);
			block[15] = (uint32_t) bits;
		}
		gpucol_sha256_block(&state, block);
	}
	return state;
}

GPUCOL_ROW_FN void
gpucol_hmac_pad(GpucolValue secret, uint8_t pad, GpucolSha256 *state)
{
	bool		 is_long = secret.len > GPUCOL_SHA256_BLOCK_SIZE;
	GpucolSha256 hashed = gpucol_sha256_start();
	uint32_t	 block[GPUCOL_SHA256_BLOCK_WORDS];

	if (is_long)
		hashed = gpucol_sha256_finish(hashed, 0, secret);
	for (int i = 0; i < GPUCOL_SHA256_BLOCK_WORDS; i++)
	{
		block[i] = 0x01010101U * pad;
		if (!is_long)
			block[i] ^= gpucol_message_word(secret, 4 * i, 0);
		else if (i < GPUCOL_SHA256_WORDS)
			block[i] ^= hashed.words[i];
	}
	*state = gpucol_sha256_start();
	gpucol_sha256_block(state, block);
}

GPUCOL_ROW_FN void
gpucol_hmac_prepare(GpucolValue secret, GpucolHmacKey *key)
{
	gpucol_hmac_pad(secret, 0x36, &key->inner);
	gpucol_hmac_pad(secret, 0x5C, &key->outer);
}

/* Writes GPUCOL_SHA256_SIZE bytes. */
GPUCOL_ROW_FN void
gpucol_hmac(const GpucolHmacKey *key, GpucolValue message, uint8_t *out)
{
	GpucolSha256 inner = gpucol_sha256_finish(key->inner, GPUCOL_SHA256_BLOCK_SIZE, message);
	GpucolSha256 outer = key->outer;
	uint32_t	 block[GPUCOL_SHA256_BLOCK_WORDS] = {};

	GPUCOL_UNROLL
	for (int i = 0; i < GPUCOL_SHA256_WORDS; i++)
		block[i] = inner.words[i];
	block[GPUCOL_SHA256_WORDS] = 0x80000000;
	block[15] = 8 * (GPUCOL_SHA256_BLOCK_SIZE + GPUCOL_SHA256_SIZE);
	gpucol_sha256_block(&outer, block);

	GPUCOL_UNROLL_ROUNDS
	for (int i = 0; i < GPUCOL_SHA256_SIZE; i++)
		out[i] = (uint8_t) (outer.words[i / 4] >> (24 - 8 * (i % 4)));
}

#endif
