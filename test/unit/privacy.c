/*
 * privacy.c
 *		The sanitising functions write what they measure, within their growth, in linear time.
 *
 * Time is counted in symbols read, which is the same on every machine.
 */
#include "pii_symbol.h"
#include "property.h"

static uint64_t symbols_read;

#define gpucol_read_symbol(text, at) (symbols_read++, gpucol_read_symbol(text, at))
#define gpucol_next_symbol(text, symbol) (symbols_read++, gpucol_next_symbol(text, symbol))

#include "ops_privacy.h"

#define MOST_PIECES 16
#define REPEATS 400
#define MOST_READS_PER_BYTE 40

typedef void (*BuildFunction)(GpucolCall call, const GpucolValue *args, GpucolValue *result,
							  uint8_t *out);

/* clang-format off */
static const char *const pieces[] = {
	"1", "0", "4111", "555", "a", "de", "DE89", "x", "call", "mail.example", "::1", "a@b.co", "é", "Ⱥ", "霧",
	" ", "-", ".", ":", "@", "+", "(", ")", "\"", "/", "//", "?", "&", "=", ";", "#", "%", "25", "%40", "%C3",
	"%A9", "。", "１", "\xc3", "\xe2\x80", "\x80", "\xff",
};
/* clang-format on */

static GpucolValue
option_for(BuildFunction function)
{
	static const uint64_t no_suffixes[1];
	static GpucolMask	  mask;
	static GpucolHmacKey  key;

	mask = gpucol_make_mask(0x1F600, 0x1F600, 'n', GPUCOL_UNMASKED);
	if (function == gpucol_op_uri_domain)
		return gpucol_bytes((const uint8_t *) no_suffixes, sizeof(no_suffixes));
	if (function == gpucol_op_mask)
		return gpucol_bytes((const uint8_t *) &mask, sizeof(mask));
	if (function == gpucol_op_pseudonym)
		return gpucol_bytes((const uint8_t *) &key, sizeof(key));
	if (function == gpucol_op_redact_text)
		return gpucol_integer(random_below(GPUCOL_ALL_PII + 1));
	return placed("a", function == gpucol_op_redact_uri ? 2 : 1);
}

/* AddressSanitizer sees a write past the measured length; no piece holds a zero byte. */
static void
check_operation(BuildFunction function, uint32_t growth, GpucolValue text)
{
	GpucolCall	call = {.team = gpucol_solo()};
	GpucolValue args[2] = {text, option_for(function)};
	GpucolValue measured = gpucol_no_value(GPUCOL_VALID);
	GpucolValue written;
	uint8_t	   *out;

	function(call, args, &measured, NULL);
	if (measured.state != GPUCOL_VALID || measured.len == 0)
		return;
	EXPECT(measured.len <= gpucol_most_built(growth, text.len, text.len, 1));

	written = measured;
	out = calloc(measured.len, 1);
	function(call, args, &written, out);
	EXPECT(written.len == measured.len);
	EXPECT(function == gpucol_op_pseudonym || memchr(out, 0, measured.len) == NULL);
	free(out);
}

#define CHECK_OPERATION(name, shape, function, nargs, nresults, flags, growth, cost) \
	check_operation(function, growth, placed(text, len));

static void
any_bytes_give_what_was_measured(void)
{
	for (int round = 0; round < 20000; round++)
	{
		char	 text[MOST_PIECES * RANDOM_PIECE_SIZE];
		uint32_t len = random_text(pieces, COUNT_OF(pieces), random_below(MOST_PIECES), text);

		GPUCOL_PRIVACY_OPS(CHECK_OPERATION)
	}
}

/* Every pair of pieces, repeated, and ending in a sign that makes it worth seeking addresses. */
static void
detection_is_linear(void)
{
	for (size_t pair = 0; pair < COUNT_OF(pieces) * COUNT_OF(pieces); pair++)
	{
		static char text[2 * REPEATS * RANDOM_PIECE_SIZE];
		char	   *end = text;

		for (int i = 0; i < REPEATS; i++)
			end = stpcpy(stpcpy(end, pieces[pair / COUNT_OF(pieces)]),
						 pieces[pair % COUNT_OF(pieces)]);
		*end++ = '@';

		symbols_read = 0;
		gpucol_redact_text(placed(text, end - text), GPUCOL_ALL_PII, NULL);
		EXPECT(symbols_read > 0 && symbols_read <= MOST_READS_PER_BYTE * (uint64_t) (end - text));
	}
}

/* The SQL tests hold whichever of the two this processor uses against pgcrypto. */
static void
both_ways_to_hash_a_block_agree(void)
{
	GpucolSha256 chosen = gpucol_sha256_start();
	GpucolSha256 portable = chosen;

	for (int round = 0; round < 100; round++)
	{
		uint32_t block[GPUCOL_SHA256_BLOCK_WORDS];
		uint32_t copy[GPUCOL_SHA256_BLOCK_WORDS];

		for (int i = 0; i < GPUCOL_SHA256_BLOCK_WORDS; i++)
			block[i] = copy[i] = (uint32_t) random_word();
		gpucol_sha256_block(&chosen, block);
		gpucol_sha256_rounds(&portable, copy);
		EXPECT(memcmp(&chosen, &portable, sizeof(chosen)) == 0);
	}
}

int
main(void)
{
	CHECK(any_bytes_give_what_was_measured);
	CHECK(detection_is_linear);
	CHECK(both_ways_to_hash_a_block_agree);
	return finish_checks();
}
