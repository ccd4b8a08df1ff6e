/*
 * fuzz.h
 *		What the fuzzers share: their entry point, and the contract of an operation that builds text.
 */
#ifndef GPUCOL_TEST_FUZZ_H
#define GPUCOL_TEST_FUZZ_H

#include <assert.h>

#include "../unit/property.h"
#include "ops.h"

typedef void (*BuildFunction)(GpucolCall call, const GpucolValue *args, GpucolValue *result,
							  uint8_t *out);

/* Each fuzzer defines this.  It asserts what holds for any input. */
static void check_input(GpucolValue input);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The input alone decides every random choice, so a saved one fails again. */
	random_counter = 0;
	for (size_t i = 0; i < size; i++)
		random_counter = random_counter * 31 + data[i];
	check_input(gpucol_bytes(data, (uint32_t) size));
	return 0;
}

/* Take the text before the first of a byte, and that byte. */
static inline GpucolValue
take_field(GpucolValue *input, uint8_t separator)
{
	const uint8_t *end = memchr(input->data, separator, input->len);
	GpucolValue	   field = gpucol_bytes(input->data, end != NULL ? end - input->data : input->len);
	uint32_t	   taken = field.len + (end != NULL);

	*input = gpucol_bytes(input->data + taken, input->len - taken);
	return field;
}

static inline GpucolValue
moved(GpucolValue text)
{
	return placed(text.data, text.len);
}

static inline bool
lies_within(GpucolValue piece, GpucolValue whole)
{
	return piece.data >= whole.data && piece.data + piece.len <= whole.data + whole.len;
}

static inline bool
holds(GpucolValue text, const char *string)
{
	return memmem(text.data, text.len, string, strlen(string)) != NULL;
}

static inline bool
ends_with(GpucolValue text, GpucolValue end)
{
	return text.len >= end.len &&
		   same_text(gpucol_bytes(text.data + text.len - end.len, end.len), end);
}

/* Whether PostgreSQL could store it: UTF-8 without a zero byte.  This uses none of the kernels. */
static inline bool
is_text(GpucolValue text)
{
	static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};

	for (uint32_t at = 0; at < text.len;)
	{
		uint8_t	 lead = text.data[at++];
		uint32_t more = (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
		uint32_t code = more == 0 ? lead : lead & 0x7FU >> more;

		if ((lead & 0xC0) == 0x80 || at + more > text.len)
			return false;
		for (uint32_t i = 0; i < more; i++)
		{
			if ((text.data[at] & 0xC0) != 0x80)
				return false;
			code = code << 6 | (text.data[at++] & 0x3F);
		}
		if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
			return false;
	}
	return true;
}

static inline uint64_t
most_bytes(GpucolOp op, const GpucolValue *args)
{
	return gpucol_most_built(gpucol_ops[op].growth, args[0].len,
							 (uint64_t) args[0].len + args[1].len, 1);
}

/* A block of just this size, so that AddressSanitizer sees a write past it. */
static inline void *
filled_block(uint8_t filler, size_t size)
{
	return memset(malloc(size > 0 ? size : 1), filler, size);
}

static inline uint8_t *
write_over(uint8_t filler, BuildFunction function, const GpucolValue *args, GpucolValue measured)
{
	GpucolValue written = measured;
	uint8_t	   *out = filled_block(filler, measured.len);

	function((GpucolCall) {.team = gpucol_solo()}, args, &written, out);
	assert(written.len == measured.len && written.state == measured.state);
	return out;
}

/*
 * Run an operation of the shape BUILD.  It must write every byte that it
 * measured and no other, within its growth, wherever its text lies, and must
 * keep text valid.  The result lasts as long as one of placed().
 */
static inline GpucolValue
built(GpucolOp op, BuildFunction function, GpucolValue text, GpucolValue option)
{
	GpucolValue args[2] = {text, option};
	GpucolValue result = gpucol_no_value(GPUCOL_VALID);
	uint8_t	   *first;
	uint8_t	   *second;

	function((GpucolCall) {.team = gpucol_solo()}, args, &result, NULL);
	assert(result.state != GPUCOL_RECHECK);
	if (result.state == GPUCOL_NULL)
		return gpucol_no_value(GPUCOL_NULL);
	assert(result.len <= most_bytes(op, args));

	first = write_over(0, function, args, result);
	args[0] = moved(text);
	second = write_over(0xFF, function, args, result);
	assert(memcmp(first, second, result.len) == 0);
	result = placed(first, result.len);
	assert(is_text(result) || !is_text(args[0]));
	free(first);
	free(second);
	return result;
}

#endif
