/*
 * text.h
 *		Row functions for text: lengths, pieces, searches and letter case.
 *
 * Whatever counts characters takes the text for UTF-8, where a match of bytes
 * is always a match of whole characters.  C code can store text that is not
 * UTF-8, which PostgreSQL's functions each treat in their own way; where that
 * matters it is GPUCOL_RECHECK.
 */
#ifndef GPUCOL_TEXT_H
#define GPUCOL_TEXT_H

#include "op.h"
#include "substring.h"
#include "unicode.h"

/* The options of gpucol_op_trim(). */
#define GPUCOL_TRIM_START 0x1
#define GPUCOL_TRIM_END 0x2

/* The option of gpucol_op_length(). */
typedef enum GpucolLengthUnit
{
	GPUCOL_IN_BYTES,
	GPUCOL_IN_CHARACTERS
} GpucolLengthUnit;

/* The option of gpucol_op_substring(). */
typedef enum GpucolCut
{
	GPUCOL_CUT_FROM_FOR,
	GPUCOL_CUT_FROM,
	GPUCOL_CUT_LEFT,
	GPUCOL_CUT_RIGHT
} GpucolCut;

GPUCOL_ROW_FN bool
gpucol_continues_character(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

GPUCOL_ROW_ROUTINE bool
gpucol_is_utf8_from(const uint8_t *data, uint32_t at, uint32_t len)
{
	while (at < len)
	{
		GpucolChar character = gpucol_read_char(data, at, len);

		if (character.code == 0 || character.code >= GPUCOL_STRAY_BYTE)
			return false;
		at = character.end;
	}
	return true;
}

/* GPUCOL_VALID for UTF-8 without a zero byte, and otherwise GPUCOL_RECHECK. */
GPUCOL_ROW_FN GpucolState
gpucol_text_state(const uint8_t *data, uint32_t len)
{
	uint32_t at = gpucol_skip_range(gpucol_solo(), data, 0, len, 1, 0x7F, false);

	return at == len || gpucol_is_utf8_from(data, at, len) ? GPUCOL_VALID : GPUCOL_RECHECK;
}

GPUCOL_ROW_FN uint32_t
gpucol_count_characters(const uint8_t *data, uint32_t len)
{
	GpucolSearch search = gpucol_search(gpucol_solo(), data, 0, len, false);
	uint32_t	 count = len;

	while (!search.done)
	{
		GpucolChunk flags = gpucol_flag_range(gpucol_search_chunk(&search), 0x80, 0xBF);

		for (uint32_t hits = gpucol_search_within(&search, gpucol_flag_bits(flags)); hits != 0;
			 hits &= hits - 1)
			count--;
		gpucol_search_advance(&search, 0);
	}
	return count;
}

/* The position after the character that starts at a position of valid text. */
GPUCOL_ROW_FN uint32_t
gpucol_next_character(GpucolValue text, uint32_t at)
{
	if (text.data[at++] >= 0x80)
	{
		while (at < text.len && gpucol_continues_character(text.data[at]))
			at++;
	}
	return at;
}

/* The position some characters further on, or the end. */
GPUCOL_ROW_FN uint32_t
gpucol_skip_characters(GpucolValue text, uint32_t at, int64_t count)
{
	if (count <= 0)
		return at;
	if (count >= text.len - at)
		return text.len;
	if (gpucol_is_ascii(gpucol_solo(), text.data + at, (uint32_t) count))
		return at + (uint32_t) count;
	for (; count > 0 && at < text.len; count--)
		at = gpucol_next_character(text, at);
	return at;
}

GPUCOL_ROW_FN GpucolValue
gpucol_text_between(GpucolValue text, uint32_t from, uint32_t to)
{
	return gpucol_bytes(text.data + from, to - from);
}

GPUCOL_ROW_FN bool
gpucol_text_has_at(GpucolValue text, uint32_t at, const uint8_t *string, uint32_t len)
{
	return len <= text.len - at && gpucol_same_bytes(text.data + at, string, len);
}

GPUCOL_ROW_FN void
gpucol_op_length(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_integer(call.option == GPUCOL_IN_BYTES ?
									args[0].len :
									gpucol_count_characters(args[0].data, args[0].len));
	if (call.option != GPUCOL_IN_BYTES)
		results[0].state = gpucol_text_state(args[0].data, args[0].len);
}

GPUCOL_ROW_FN GpucolValue
gpucol_trim(GpucolValue text, int64_t ends)
{
	uint32_t from = 0;
	uint32_t to = text.len;

	if (ends & GPUCOL_TRIM_END)
		to = gpucol_skip_range(gpucol_solo(), text.data, 0, to, ' ', ' ', true);
	if (ends & GPUCOL_TRIM_START)
		from = gpucol_skip_range(gpucol_solo(), text.data, 0, to, ' ', ' ', false);
	return gpucol_text_between(text, from, to);
}

GPUCOL_ROW_FN void
gpucol_op_trim(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	results[0] = gpucol_trim(args[0], call.option);
}

/* Unlike the padding of a char(n), PostgreSQL's trim() goes by characters. */
GPUCOL_ROW_FN void
gpucol_op_trim_characters(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	gpucol_op_trim(call, args, results);
	results[0].state = gpucol_text_state(args[0].data, args[0].len);
}

/* substr(args[0], args[1], args[2]), or a relative that ignores args[2]. */
GPUCOL_ROW_FN void
gpucol_op_substring(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	GpucolValue text = args[0];
	int64_t		number = args[1].word;
	int64_t		first = number - 1; /* both count characters from 0 */
	int64_t		end = call.option == GPUCOL_CUT_FROM_FOR ? first + args[2].word : INT32_MAX;
	uint32_t	from;

	if (call.option == GPUCOL_CUT_LEFT)
	{
		first = 0;
		end = number >= 0 ? number : gpucol_count_characters(text.data, text.len) + number;
	}
	else if (call.option == GPUCOL_CUT_RIGHT)
		first = number < 0 ? -number : gpucol_count_characters(text.data, text.len) - number;

	from = gpucol_skip_characters(text, 0, first);
	results[0] = gpucol_text_between(
		text, from, gpucol_skip_characters(text, from, end - (first > 0 ? first : 0)));

	results[0].state = gpucol_text_state(text.data, text.len);

	/* A negative length raises, and PostgreSQL's releases differ on right(text, -2147483648). */
	if ((call.option == GPUCOL_CUT_FROM_FOR && args[2].word < 0) || number == INT32_MIN)
		results[0].state = GPUCOL_RECHECK;
}

GPUCOL_ROW_FN void
gpucol_op_position(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	uint32_t at =
		gpucol_find_string(call.team, args[0].data, 0, args[0].len, args[1].data, args[1].len);

	results[0] =
		gpucol_integer(at == GPUCOL_NOT_FOUND ? 0 : gpucol_count_characters(args[0].data, at) + 1);
	if (at != GPUCOL_NOT_FOUND)
		results[0].state = gpucol_text_state(args[0].data, at);
}

GPUCOL_ROW_FN void
gpucol_op_starts_with(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	(void) call;
	results[0] = gpucol_integer(gpucol_text_has_at(args[0], 0, args[1].data, args[1].len));
	results[0].state = gpucol_text_state(args[0].data, args[0].len);
}

/* Find a field, from 1.  If the text has fewer, return how many; else 0. */
GPUCOL_ROW_FN int64_t
gpucol_find_field(GpucolTeam team, GpucolValue text, GpucolValue separator, int64_t wanted,
				  GpucolValue *field)
{
	uint32_t from = 0;

	for (int64_t number = 1;; number++)
	{
		uint32_t to = separator.len == 0 ? GPUCOL_NOT_FOUND :
										   gpucol_find_string(team, text.data, from, text.len,
															  separator.data, separator.len);

		if (number == wanted)
		{
			*field = gpucol_text_between(text, from, to == GPUCOL_NOT_FOUND ? text.len : to);
			return 0;
		}
		if (to == GPUCOL_NOT_FOUND)
			return number;
		from = to + separator.len;
	}
}

/* Separators can overlap, so even a field that counts from the end is found from the start. */
GPUCOL_ROW_FN void
gpucol_op_split_part(GpucolCall call, const GpucolValue *args, GpucolValue *results)
{
	int64_t wanted = args[2].word;

	results[0] = gpucol_text_between(args[0], 0, 0);
	if (wanted == 0)
		results[0].state = GPUCOL_RECHECK;
	else if (wanted < 0)
		wanted += gpucol_find_field(call.team, args[0], args[1], 0, &results[0]) + 1;
	if (wanted > 0)
		gpucol_find_field(call.team, args[0], args[1], wanted, &results[0]);
}

GPUCOL_ROW_FN void
gpucol_op_concatenate(GpucolCall call, const GpucolValue *args, GpucolValue *result, uint8_t *out)
{
	result->len = args[0].len + args[1].len;
	result->state = result->len <= GPUCOL_LONGEST_VALUE ? GPUCOL_VALID : GPUCOL_RECHECK;
	if (out != NULL)
	{
		gpucol_copy_bytes(call.team, out, args[0].data, args[0].len);
		gpucol_copy_bytes(call.team, out + args[0].len, args[1].data, args[1].len);
	}
}

#endif
