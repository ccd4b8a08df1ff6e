/*
 * chunk.c
 *		The GPU's way of classifying bytes, which is also that of CPUs without SSE2.
 */
#undef __SSE2__

#include "property.h"

static GpucolChunk
random_chunk(uint8_t *bytes)
{
	GpucolChunk chunk;

	for (int i = 0; i < GPUCOL_CHUNK_SIZE; i++)
		bytes[i] = (uint8_t) random_word();
	memcpy(&chunk, bytes, sizeof(chunk));
	return chunk;
}

static void
every_range_flags_its_bytes(void)
{
	for (int first = 0; first <= UINT8_MAX; first++)
	{
		for (int last = first; last <= UINT8_MAX; last++)
		{
			uint8_t		bytes[GPUCOL_CHUNK_SIZE];
			GpucolChunk chunk = random_chunk(bytes);
			uint32_t	range = gpucol_flag_bits(gpucol_flag_range(chunk, first, last));
			uint32_t	ends = gpucol_flag_bits(
				gpucol_either(gpucol_flag_byte(chunk, first),
							  gpucol_flag_byte(gpucol_set_bits(chunk, 0x20), last)));

			EXPECT((range | ends) >> GPUCOL_CHUNK_SIZE == 0);
			for (int i = 0; i < GPUCOL_CHUNK_SIZE; i++)
			{
				EXPECT((range >> i & 1) == (bytes[i] >= first && bytes[i] <= last));
				EXPECT((ends >> i & 1) == (bytes[i] == first || (bytes[i] | 0x20) == last));
			}
		}
	}
}

static void
reads_equal_memcpy(void)
{
	for (int round = 0; round < 2000; round++)
	{
		uint64_t word = random_word();
		uint32_t count = 1 + random_below(sizeof(word));
		uint64_t expected = 0;

		memcpy(&expected, &word, count);
		EXPECT(gpucol_read_bytes(placed(&word, count).data, count) == expected);
	}
}

static void
any_changed_byte_makes_strings_differ(void)
{
	char text[] = "a string that is longer than a few words";

	for (uint32_t len = 0; len < sizeof(text); len++)
	{
		for (uint32_t changed = 0; changed < sizeof(text); changed++)
		{
			GpucolValue original = placed(text, len);

			text[changed] ^= 1;
			EXPECT(gpucol_same_bytes(original.data, placed(text, len).data, len) ==
				   (changed >= len));
		}
	}
}

int
main(void)
{
	CHECK(every_range_flags_its_bytes);
	CHECK(reads_equal_memcpy);
	CHECK(any_changed_byte_makes_strings_differ);
	return finish_checks();
}
