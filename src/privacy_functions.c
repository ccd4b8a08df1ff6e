/*
 * privacy_functions.c
 *		The scalar functions that analyse and sanitise URLs and text.
 *
 * They work in UTF-8, whatever the database's encoding.
 */
#include "postgres.h"

#include "checkpoint.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "utils/memutils.h"

#include "ops_privacy.h"
#include "privacy_arguments.h"
#include "secret.h"
#include "suffix_list.h"
#include "utf8.h"

typedef void (*BuildFunction)(GpucolCall call, const GpucolValue *args, GpucolValue *result,
							  uint8_t *out);

/* The second argument that a call site had last, and what was made of it. */
typedef struct OptionCache
{
	MemoryContext context;
	GpucolValue	  given;
	GpucolValue	  prepared;
} OptionCache;

static pg_noinline GpucolValue
remember_option(FunctionCallInfo fcinfo, GpucolValue given, GpucolPreparer prepare)
{
	OptionCache	 *cache = fcinfo->flinfo->fn_extra;
	MemoryContext caller;

	if (cache == NULL)
	{
		MemoryContext context =
			AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "gpucol option", ALLOCSET_SMALL_SIZES);

		cache = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(OptionCache));
		cache->context = context;
		fcinfo->flinfo->fn_extra = cache;
	}
	cache->given = gpucol_no_value(GPUCOL_NULL);
	MemoryContextReset(cache->context);

	caller = MemoryContextSwitchTo(cache->context);
	cache->prepared = prepare(fcinfo->args[1], true);
	if (given.state == GPUCOL_VALID)
		cache->given = gpucol_bytes(
			memcpy(gpucol_allocate_secret(given.len), given.data, given.len), given.len);
	MemoryContextSwitchTo(caller);
	return cache->prepared;
}

static GpucolValue
option_argument(FunctionCallInfo fcinfo, GpucolPreparer prepare)
{
	const OptionCache *cache = fcinfo->flinfo->fn_extra;
	GpucolValue		   given =
		PG_ARGISNULL(1) ? gpucol_no_value(GPUCOL_NULL) : gpucol_stored_bytes(PG_GETARG_DATUM(1));

	if (cache != NULL && given.state == GPUCOL_VALID && cache->given.state == GPUCOL_VALID &&
		cache->given.len == given.len && memcmp(cache->given.data, given.data, given.len) == 0)
		return cache->prepared;
	return remember_option(fcinfo, given, prepare);
}

static GpucolValue
text_argument(FunctionCallInfo fcinfo, int position)
{
	return gpucol_utf8_text(PG_GETARG_DATUM(position), PG_ARGISNULL(position));
}

static struct varlena *
allocate_result(uint32 len)
{
	Size			size = (Size) VARHDRSZ + len;
	struct varlena *result;

	if (!AllocSizeIsValid(size))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("result would be longer than 1 GB")));
	result = palloc(size);
	SET_VARSIZE(result, size);
	return result;
}

/* Run an entry of the table of operations on the first argument. */
static pg_attribute_always_inline Datum
build(FunctionCallInfo fcinfo, BuildFunction function, GpucolValue option)
{
	GpucolCall		call = {.team = gpucol_solo()};
	GpucolValue		args[2] = {text_argument(fcinfo, 0), option};
	GpucolValue		result = gpucol_no_value(args[0].state);
	struct varlena *built;

	if (result.state == GPUCOL_VALID)
		function(call, args, &result, NULL);
	if (result.state != GPUCOL_VALID)
		PG_RETURN_NULL();
	built = allocate_result(result.len);
	function(call, args, &result, (uint8 *) VARDATA(built));
	PG_RETURN_POINTER(built);
}

/* For a result whose characters all come from the arguments, or are ASCII. */
static Datum
in_server_encoding(FunctionCallInfo fcinfo, Datum utf8)
{
	if (likely(gpucol_text_is_utf8()) || fcinfo->isnull)
		return utf8;
	return gpucol_text_datum(gpucol_from_utf8(gpucol_stored_bytes(utf8)), &fcinfo->isnull);
}

/* Append one character in UTF-8, unless the database's encoding lacks it. */
static bool
append_converted(StringInfo out, Oid conversion, const uint8 *utf8, int len)
{
	uint8 converted[MAX_CONVERSION_GROWTH * GPUCOL_MAX_CHAR_LEN + 1];

	if (pg_do_encoding_conversion_buf(conversion, PG_UTF8, GetDatabaseEncoding(),
									  unconstify(uint8 *, utf8), len, converted, sizeof(converted),
									  true) < len)
		return false;
	appendStringInfoString(out, (const char *) converted);
	return true;
}

/* Outside UTF-8 an escape can name a character that the database cannot hold; it stays as written. */
static Datum
decode_for_server(FunctionCallInfo fcinfo, GpucolValue text, GpucolDecoding decoding)
{
	Oid			   conversion = FindDefaultConversionProc(PG_UTF8, GetDatabaseEncoding());
	StringInfoData out;

	if (text.state != GPUCOL_VALID)
		PG_RETURN_NULL();
	initStringInfo(&out);
	for (uint32 at = 0; at < text.len;)
	{
		GpucolChar character = gpucol_read_decoded(text, at, decoding);
		uint8	   utf8[GPUCOL_MAX_CHAR_LEN];
		int		   len = (int) gpucol_put_char(utf8, 0, character.code);

		if (character.code < 0x80)
			appendStringInfoChar(&out, (char) character.code);
		else if (!append_converted(&out, conversion, utf8, len))
		{
			GpucolValue written =
				gpucol_from_utf8(gpucol_bytes(text.data + at, character.end - at));

			appendBinaryStringInfo(&out, (const char *) written.data, (int) written.len);
		}
		at = character.end;
	}
	PG_RETURN_TEXT_P(cstring_to_text_with_len(out.data, out.len));
}

PG_FUNCTION_INFO_V1(gpucol_sql_uri_decode);

Datum
gpucol_sql_uri_decode(PG_FUNCTION_ARGS)
{
	if (gpucol_text_is_utf8())
		return build(fcinfo, gpucol_op_uri_decode, gpucol_no_value(GPUCOL_NULL));
	return decode_for_server(fcinfo, text_argument(fcinfo, 0), GPUCOL_DECODE_ESCAPES);
}

PG_FUNCTION_INFO_V1(gpucol_sql_uri_param);

Datum
gpucol_sql_uri_param(PG_FUNCTION_ARGS)
{
	GpucolValue name = text_argument(fcinfo, 1);

	if (gpucol_text_is_utf8())
		return build(fcinfo, gpucol_op_uri_param, name);
	return decode_for_server(fcinfo, gpucol_find_parameter(text_argument(fcinfo, 0), name),
							 GPUCOL_DECODE_FORM);
}

PG_FUNCTION_INFO_V1(gpucol_sql_uri_domain);

Datum
gpucol_sql_uri_domain(PG_FUNCTION_ARGS)
{
	GpucolValue list = gpucol_suffix_list(ERROR);

	if (gpucol_text_is_utf8())
		return build(fcinfo, gpucol_op_uri_domain, list);
	return decode_for_server(fcinfo, gpucol_find_domain(text_argument(fcinfo, 0), list),
							 GPUCOL_DECODE_HOST);
}

PG_FUNCTION_INFO_V1(gpucol_sql_mask);

Datum
gpucol_sql_mask(PG_FUNCTION_ARGS)
{
	GpucolMask mask;

	gpucol_prepare_mask(&fcinfo->args[1], true, &mask);
	return in_server_encoding(
		fcinfo, build(fcinfo, gpucol_op_mask, gpucol_bytes((const uint8 *) &mask, sizeof(mask))));
}

PG_FUNCTION_INFO_V1(gpucol_sql_redact_text);

Datum
gpucol_sql_redact_text(PG_FUNCTION_ARGS)
{
	GpucolValue kinds = PG_NARGS() > 1 ? option_argument(fcinfo, gpucol_prepare_kinds) :
										 gpucol_integer(GPUCOL_ALL_PII);

	return in_server_encoding(fcinfo, build(fcinfo, gpucol_op_redact_text, kinds));
}

PG_FUNCTION_INFO_V1(gpucol_sql_redact_uri);

Datum
gpucol_sql_redact_uri(PG_FUNCTION_ARGS)
{
	GpucolValue keep = option_argument(fcinfo, gpucol_prepare_kept_names);

	return in_server_encoding(fcinfo, build(fcinfo, gpucol_op_redact_uri, keep));
}

PG_FUNCTION_INFO_V1(gpucol_sql_pseudonym);

/* Not strict, for a missing key must not pass as a column of NULLs. */
Datum
gpucol_sql_pseudonym(PG_FUNCTION_ARGS)
{
	return build(fcinfo, gpucol_op_pseudonym, option_argument(fcinfo, gpucol_prepare_key));
}
