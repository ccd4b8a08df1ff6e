/*
 * pii_address.h
 *		Detect e-mail addresses and IP addresses.
 */
#ifndef GPUCOL_PII_ADDRESS_H
#define GPUCOL_PII_ADDRESS_H

#include "pii_context.h"

#define GPUCOL_IPV6_GROUPS 8
#define GPUCOL_MAX_QUOTED_MAILBOX 64

/* Four numbers up to 255 with dots between, which no letter or fifth number follows. */
GPUCOL_ROW_ROUTINE uint32_t
gpucol_match_dotted_quad(GpucolText text, uint32_t at)
{
	GpucolChar symbol = gpucol_char('.', at);

	for (int part = 0; part < 4; part++)
	{
		uint32_t value = 0;
		uint32_t count = 0;

		if (symbol.code != '.')
			return GPUCOL_NO_MATCH;
		for (symbol = gpucol_next_symbol(text, symbol); gpucol_is_digit(symbol.code) && count < 3;
			 symbol = gpucol_next_symbol(text, symbol), count++)
		{
			value = value * 10 + (symbol.code - '0');
			at = symbol.end;
		}
		if (count == 0 || value > 255)
			return GPUCOL_NO_MATCH;
	}
	if (gpucol_is_word_part(symbol.code) ||
		(symbol.code == '.' && gpucol_is_digit(gpucol_next_symbol(text, symbol).code)))
		return GPUCOL_NO_MATCH;
	return at;
}

/* Versions have the same form: "version 1.2.3.4", "Chrome/120.0.0.0", "ruby-1.9.3.194". */
GPUCOL_ROW_FN GpucolMatch
gpucol_match_ipv4(GpucolText text, uint32_t at, const GpucolContext *context)
{
	uint32_t end =
		gpucol_follows_digit(context, '.') ? GPUCOL_NO_MATCH : gpucol_match_dotted_quad(text, at);
	bool is_version = end != GPUCOL_NO_MATCH &&
					  ((gpucol_is_joined_by(context, '/') && context->capitalised) ||
					   (gpucol_is_joined_by(context, '-') && !context->had_digit &&
						gpucol_next_symbol(text, gpucol_read_symbol(text, at)).code == '.') ||
					   gpucol_context_cue(context) == GPUCOL_CUE_VERSION);

	return gpucol_match(is_version ? GPUCOL_PII_HARMLESS : GPUCOL_PII_IP, end);
}

typedef struct GpucolIpv6
{
	uint32_t ngroups;
	uint32_t lengths; /* a bit for each number of hex digits that a group has */
	bool	 shortened;
	bool	 any_decimal;
} GpucolIpv6;

/* Not "Face::add", the slice "1::2", or a fingerprint, whose groups all have two digits. */
GPUCOL_ROW_FN bool
gpucol_is_plausible_ipv6(GpucolIpv6 address, bool is_loopback)
{
	if (!address.shortened)
		return address.ngroups == GPUCOL_IPV6_GROUPS && address.lengths != 1U << 2;
	return is_loopback || (address.any_decimal && address.lengths >= 1U << 3);
}

/* The longest address that starts here. */
GPUCOL_ROW_ROUTINE uint32_t
gpucol_match_ipv6(GpucolText text, uint32_t at)
{
	GpucolIpv6 address = {0, 0, false, false};
	GpucolChar symbol = gpucol_read_symbol(text, at);
	uint32_t   end = GPUCOL_NO_MATCH;

	while (address.ngroups + address.shortened < GPUCOL_IPV6_GROUPS)
	{
		bool	 first = address.ngroups == 0;
		uint32_t count = 0;
		uint32_t value = 0;
		uint32_t quad_end;

		if (symbol.code == ':')
		{
			at = symbol.end;
			symbol = gpucol_next_symbol(text, symbol);
			if (symbol.code == ':' && !address.shortened)
			{
				address.shortened = true;
				at = symbol.end;
				symbol = gpucol_next_symbol(text, symbol);
				if (!gpucol_is_word_part(symbol.code) && gpucol_is_plausible_ipv6(address, false))
					end = at;
			}
			else if (first)
				break;
		}
		else if (!first)
			break;

		if ((address.shortened || address.ngroups == GPUCOL_IPV6_GROUPS - 2) &&
			(quad_end = gpucol_match_dotted_quad(text, at)) != GPUCOL_NO_MATCH)
			return quad_end;
		for (; count < 4 && gpucol_hex_value(symbol.code) != GPUCOL_NOT_HEX; count++)
		{
			value = value << 4 | gpucol_hex_value(symbol.code);
			address.any_decimal |= gpucol_is_digit(symbol.code);
			at = symbol.end;
			symbol = gpucol_next_symbol(text, symbol);
		}
		if (count == 0 || gpucol_is_word_part(symbol.code))
			break;
		address.ngroups++;
		address.lengths |= 1U << count;
		if (gpucol_is_plausible_ipv6(address, first && value == 1))
			end = at;
	}
	return end;
}

GPUCOL_ROW_FN bool
gpucol_is_name_part(uint32_t code)
{
	return gpucol_is_word_part(code) || code == GPUCOL_SYMBOL_CASELESS;
}

/* "logo@2x.png" is a file, and none of these is a top-level domain. */
GPUCOL_ROW_FN bool
gpucol_is_file_type(uint32_t letters)
{
	return letters == 0x706E67 /* png */ || letters == 0x6A7067 /* jpg */ ||
		   letters == 0x6A706567 /* jpeg */ || letters == 0x676966 /* gif */ ||
		   letters == 0x737667 /* svg */ || letters == 0x77656270 /* webp */ ||
		   letters == 0x6A73 /* js */ || letters == 0x637373 /* css */;
}

/* The end of the top-level domain that a label starts with: letters of one sort, or punycode. */
GPUCOL_ROW_FN uint32_t
gpucol_match_top_level(GpucolText text, GpucolChar symbol)
{
	bool	 caseless = symbol.code == GPUCOL_SYMBOL_CASELESS;
	bool	 punycode = false;
	uint32_t letters = 0;
	uint32_t end = GPUCOL_NO_MATCH;

	for (; gpucol_is_word_letter(symbol.code) ||
		   (caseless && symbol.code == GPUCOL_SYMBOL_CASELESS) ||
		   (punycode && (symbol.code == '-' || gpucol_is_digit(symbol.code)));
		 symbol = gpucol_next_symbol(text, symbol))
	{
		letters = letters << 8 | symbol.code | 0x20;
		punycode |= letters == 0x786E; /* xn */
		end = symbol.end;
	}
	return letters > 0xFF && !gpucol_is_file_type(letters) ? end : GPUCOL_NO_MATCH;
}

/* What follows an "@": labels up to the last top-level domain, or an address in brackets. */
GPUCOL_ROW_FN uint32_t
gpucol_match_mail_host(GpucolText text, uint32_t at)
{
	GpucolChar symbol = gpucol_read_symbol(text, at);
	uint32_t   end = GPUCOL_NO_MATCH;

	if (symbol.code == '[')
	{
		at = gpucol_match_dotted_quad(text, symbol.end);
		symbol = gpucol_read_symbol(text, at);
		return at != GPUCOL_NO_MATCH && symbol.code == ']' ? symbol.end : GPUCOL_NO_MATCH;
	}
	while (gpucol_is_name_part(symbol.code))
	{
		while (gpucol_is_name_part(symbol.code) || symbol.code == '-' || symbol.code == '_')
			symbol = gpucol_next_symbol(text, symbol);
		if (symbol.code != '.')
			break;
		symbol = gpucol_next_symbol(text, symbol);
		at = gpucol_match_top_level(text, symbol);
		end = at != GPUCOL_NO_MATCH ? at : end;
	}
	return end;
}

/* RFC 5322 allows a few more, but those far more often stand between an address and its neighbours. */
GPUCOL_ROW_FN bool
gpucol_is_mailbox_part(uint32_t code)
{
	return gpucol_is_name_part(code) || code == '.' || code == '_' || code == '-' || code == '+' ||
		   code == '\'' || code == '%' || code == '!' || code == '#' || code == '$' ||
		   code == '*' || code == '^' || code == '~';
}

/*
 * Step over the part before the "@".  Outside a query it can hold "&", and after
 * a "+" the "=" of a bounce address.  Latin letters end a sentence without spaces.
 */
GPUCOL_ROW_FN uint32_t
gpucol_skip_mailbox(GpucolText text, uint32_t at, bool in_query)
{
	GpucolChar symbol = gpucol_read_symbol(text, at);
	uint32_t   last = GPUCOL_SYMBOL_END;
	bool	   tagged = false;

	while (gpucol_is_mailbox_part(symbol.code) ||
		   (!in_query && (symbol.code == '&' || (tagged && symbol.code == '='))))
	{
		if (last == GPUCOL_SYMBOL_CASELESS && gpucol_is_letter(symbol.code))
			break;
		tagged |= symbol.code == '+';
		last = symbol.code;
		at = symbol.end;
		symbol = gpucol_next_symbol(text, symbol);
	}
	return at;
}

/* The same for one in quotes, given its opening quote. */
GPUCOL_ROW_FN uint32_t
gpucol_skip_quoted_mailbox(GpucolText text, GpucolChar quote)
{
	GpucolChar symbol = gpucol_next_symbol(text, quote);

	for (int count = 0; count < GPUCOL_MAX_QUOTED_MAILBOX &&
						(gpucol_is_mailbox_part(symbol.code) || symbol.code == ' ');
		 count++)
		symbol = gpucol_next_symbol(text, symbol);
	return symbol.code == '"' ? symbol.end : quote.end;
}

/*
 * Without a match, end is where the mailbox stopped.  No address starts before
 * there, and not looking again is what keeps the search linear.
 */
GPUCOL_ROW_ROUTINE GpucolMatch
gpucol_match_email(GpucolText text, uint32_t at, bool in_query)
{
	GpucolChar symbol = gpucol_read_symbol(text, at);
	bool	   quoted = symbol.code == '"';
	uint32_t   stop =
		quoted ? gpucol_skip_quoted_mailbox(text, symbol) : gpucol_skip_mailbox(text, at, in_query);
	GpucolChar sign = gpucol_read_symbol(text, stop);
	uint32_t   end = sign.code == '@' ? gpucol_match_mail_host(text, sign.end) : GPUCOL_NO_MATCH;

	if (end != GPUCOL_NO_MATCH)
		return gpucol_match(GPUCOL_PII_EMAIL, end);
	return gpucol_match(GPUCOL_PII_HARMLESS, quoted ? at : stop);
}

#endif
