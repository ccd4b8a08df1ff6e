/*
 * letter_case.h
 *		lower() and upper() of UTF-8 text, by a table that the collation itself has filled.
 *
 * The table has the new bytes for each character of two, which covers the
 * Latin, Greek, Cyrillic and Armenian alphabets.  They are zero where the
 * length would change or the neighbors matter.  It may be empty.
 */
#ifndef GPUCOL_LETTER_CASE_H
#define GPUCOL_LETTER_CASE_H

#include "op.h"
#include "search.h"
#include "unicode.h"

/* The options of gpucol_op_change_case(). */
#define GPUCOL_TO_UPPER 0x1
#define GPUCOL_BEYOND_ASCII 0x2 /* the collation knows other letters too */

#define GPUCOL_CASE_TABLE_CODES 0x800

/* Blocks that have no letter with a case. */
GPUCOL_ROW_FN bool
gpucol_is_in_caseless_block(uint32_t code)
{
	return (code >= 0x800 && code < 0x10A0) ||	/* the scripts of South and Southeast Asia */
		   (code >= 0x2000 && code < 0x2100) || /* punctuation and currencies */
		   (code >= 0x2600 && code < 0x2C00) || /* symbols */
		   (code >= 0x2E00 && code < 0xA000) || /* Chinese and Japanese */
		   (code >= 0xAC00 && code < 0xD800) || /* Korean */
		   (code >= 0xFE00 && code < 0xFF20) || /* variation selectors and wide punctuation */
		   (code >= 0x1F000 && code < 0x20000); /* emoji */
}

GPUCOL_ROW_ROUTINE bool
gpucol_knows_cases_from(const uint8_t *table, const uint8_t *data, uint32_t at, uint32_t len)
{
	while (at < len)
	{
		GpucolChar character = gpucol_read_char(data, at, len);

		if (character.code < GPUCOL_CASE_TABLE_CODES ? table[2 * character.code] == 0 :
													   !gpucol_is_in_caseless_block(character.code))
			return false;
		at = character.end;
	}
	return true;
}

GPUCOL_ROW_FN bool
gpucol_knows_cases(GpucolCall call, GpucolValue text, GpucolValue table)
{
	uint32_t at;

	if ((call.option & GPUCOL_BEYOND_ASCII) == 0)
		return gpucol_find_byte(call.team, text.data, 0, text.len, '\0') == text.len;
	at = gpucol_skip_range(call.team, text.data, 0, text.len, 1, 0x7F, false);
	return at == text.len ||
		   (table.len > 0 && gpucol_knows_cases_from(table.data, text.data, at, text.len));
}

/* The text is UTF-8.  A thread writes only the bytes that it wrote for ASCII. */
GPUCOL_ROW_ROUTINE void
gpucol_apply_case_table(GpucolTeam team, const uint8_t *table, const uint8_t *data, uint32_t len,
						uint8_t *out)
{
	for (uint32_t i = team.lane; i < len; i += team.size)
	{
		uint32_t lead = i - ((data[i] & 0xC0) == 0x80);

		if ((data[lead] & 0xE0) == 0xC0)
			out[i] = table[2 * ((data[lead] & 0x1F) << 6 | (data[lead + 1] & 0x3F)) + (i - lead)];
	}
}

/* (text, table) */
GPUCOL_ROW_FN void
gpucol_op_change_case(GpucolCall call, const GpucolValue *args, GpucolValue *result, uint8_t *out)
{
	uint8_t first = (call.option & GPUCOL_TO_UPPER) != 0 ? 'a' : 'A';
	uint8_t seen = 0;

	if (out == NULL)
	{
		result->state = gpucol_knows_cases(call, args[0], args[1]) ? GPUCOL_VALID : GPUCOL_RECHECK;
		result->len = args[0].len;
		return;
	}
	for (size_t i = call.team.lane; i < args[0].len; i += call.team.size)
	{
		uint8_t byte = args[0].data[i];

		out[i] = (uint8_t) (byte - first) < 26 ? byte ^ 0x20 : byte;
		seen |= byte;
	}
	if (seen >= 0x80 && args[1].len > 0)
		gpucol_apply_case_table(call.team, args[1].data, args[0].data, args[0].len, out);
}

#endif
