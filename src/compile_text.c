/*
 * compile_text.c
 *		Compile functions of text, and pattern matching.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/pg_locale.h"

#include "case_table.h"
#include "compat.h"
#include "compile_internal.h"
#include "pattern_parser.h"

/* Beside GPUCOL_NOT_MATCHING in the variant of LIKE. */
#define IGNORING_CASE 0x2

#define INVALID_PATTERN "the pattern is not valid UTF-8"

static bool
require_utf8(GpucolCompiler *compiler, GpucolInvocation *call)
{
	if (GetDatabaseEncoding() != PG_UTF8)
		gpucol_refuse(compiler, call->expr, "this function of text needs a UTF-8 database");
	return GetDatabaseEncoding() == PG_UTF8;
}

static bool
require_searchable(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return require_utf8(compiler, call) &&
		   gpucol_require_deterministic(compiler, call->expr, call->collation);
}

/* gpucol_compile_direct(), for an operation that counts characters. */
static int
compile_counting(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return require_utf8(compiler, call) ? gpucol_compile_direct(compiler, call) : GPUCOL_NO_COLUMN;
}

/* The same, for one that also looks for one string in another. */
static int
compile_searching(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return require_searchable(compiler, call) ? gpucol_compile_direct(compiler, call) :
												GPUCOL_NO_COLUMN;
}

static int
compile_trim(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return gpucol_add_call(compiler->builder,
						   GetDatabaseEncoding() == PG_UTF8 ? GPUCOL_OP_TRIM_CHARACTERS :
															  GPUCOL_OP_TRIM,
						   call->type, call->variant, gpucol_arg(compiler, call, 0));
}

/* From UTF-8 to UTF-8, convert_to() only checks its text, as does a trim of neither end. */
static int
compile_convert_to(GpucolCompiler *compiler, GpucolInvocation *call)
{
	const Const *name = lsecond(call->args);

	if (!require_utf8(compiler, call))
		return GPUCOL_NO_COLUMN;
	if (!IsA(name, Const) || name->constisnull ||
		pg_char_to_encoding(NameStr(*DatumGetName(name->constvalue))) != PG_UTF8)
		return gpucol_refuse(compiler, call->expr, "the encoding is not the constant UTF8");
	return gpucol_emit(compiler, TRIM_CHARACTERS, call->type, 0, gpucol_arg(compiler, call, 0));
}

static int
compile_unpadded_length(GpucolCompiler *compiler, GpucolInvocation *call)
{
	if (!require_utf8(compiler, call))
		return GPUCOL_NO_COLUMN;
	return gpucol_emit(
		compiler, LENGTH, call->type, GPUCOL_IN_CHARACTERS,
		gpucol_emit(compiler, TRIM, GPUCOL_BYTES, GPUCOL_TRIM_END, gpucol_arg(compiler, call, 0)));
}

/* An explicit cast to varchar(n) cuts the text; an implicit one would raise. */
static int
compile_varchar_cast(GpucolCompiler *compiler, GpucolInvocation *call)
{
	int32  typmod = exprTypmod((Node *) call->expr);
	Const *is_explicit = lthird(call->args);
	int	   limit = gpucol_integer_constant(compiler, GPUCOL_INT4, typmod - VARHDRSZ);

	if (typmod < VARHDRSZ || !IsA(is_explicit, Const) || !DatumGetBool(is_explicit->constvalue))
		return gpucol_refuse(compiler, call->expr,
							 "only an explicit cast to varchar(n) is supported");
	if (!require_utf8(compiler, call))
		return GPUCOL_NO_COLUMN;
	return gpucol_emit(compiler, SUBSTRING, call->type, GPUCOL_CUT_LEFT,
					   gpucol_arg(compiler, call, 0), limit, limit);
}

static int
compile_bool_to_text(GpucolCompiler *compiler, GpucolInvocation *call)
{
	int truth = gpucol_arg(compiler, call, 0);
	int word = gpucol_emit(compiler, CHOOSE_BYTES, call->type, 0,
						   gpucol_bytes_constant(compiler, "true", 4),
						   gpucol_bytes_constant(compiler, "false", 5), truth);

	return gpucol_emit(compiler, NULL_IF, call->type, 0, word,
					   gpucol_emit(compiler, TEST, GPUCOL_BOOL, GPUCOL_IF_NULL, truth));
}

static int
change_case(GpucolCompiler *compiler, GpucolInvocation *call, int options)
{
	GpucolValue table = gpucol_bytes((const uint8 *) "", 0);

	if (!OidIsValid(call->collation))
		return gpucol_refuse(compiler, call->expr, "the collation cannot be determined");
	if (!require_utf8(compiler, call))
		return GPUCOL_NO_COLUMN;
	if (!gpucol_has_plain_ascii_case(call->collation))
		return gpucol_refuse(compiler, call->expr,
							 "the collation has its own rules for the case of ASCII letters");
	if (!gpucol_has_only_ascii_case(call->collation))
		options |= GPUCOL_BEYOND_ASCII;
	if ((options & GPUCOL_BEYOND_ASCII) != 0 && compiler->parent != NULL)
		table = gpucol_case_table(call->collation, (options & GPUCOL_TO_UPPER) != 0);
	return gpucol_emit(compiler, CHANGE_CASE, GPUCOL_BYTES, options, gpucol_arg(compiler, call, 0),
					   gpucol_add_constant(compiler->builder, GPUCOL_BYTES, table));
}

static int
compile_case_change(GpucolCompiler *compiler, GpucolInvocation *call)
{
	return change_case(compiler, call, call->variant);
}

/* NULL if it is not valid text. */
static char *
pattern_string(Datum datum)
{
	text *pattern = DatumGetTextPP(datum);

	return pg_verifymbstr(VARDATA_ANY(pattern), (int) VARSIZE_ANY_EXHDR(pattern), true) ?
			   text_to_cstring(pattern) :
			   NULL;
}

static const char *
translate_like(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	char *pattern = pattern_string(datum);

	if (pattern == NULL)
		return INVALID_PATTERN;
	if (call->variant & IGNORING_CASE)
		pattern = str_tolower(pattern, strlen(pattern), call->collation);
	return gpucol_parse_like(pattern, value);
}

/* In UTF-8, PostgreSQL too takes ILIKE for LIKE with both sides in lower case. */
static int
compile_like(GpucolCompiler *compiler, GpucolInvocation *call)
{
	int subject;

	if (!require_searchable(compiler, call))
		return GPUCOL_NO_COLUMN;
	subject = call->variant & IGNORING_CASE ? change_case(compiler, call, 0) :
											  gpucol_arg(compiler, call, 0);
	return gpucol_emit(compiler, LIKE, call->type, call->variant & GPUCOL_NOT_MATCHING, subject,
					   gpucol_translated_arg(compiler, call, 1, GPUCOL_BYTES, translate_like));
}

static const char *
translate_regex(const GpucolInvocation *call, Datum datum, GpucolValue *value)
{
	const char *pattern = pattern_string(datum);

	return pattern != NULL ? gpucol_parse_regex(pattern, value) : INVALID_PATTERN;
}

static int
compile_regex(GpucolCompiler *compiler, GpucolInvocation *call)
{
	if (!require_searchable(compiler, call))
		return GPUCOL_NO_COLUMN;
	return gpucol_add_call(compiler->builder,
						   call->type == GPUCOL_BOOL ? GPUCOL_OP_REGEX_MATCH :
													   GPUCOL_OP_REGEX_SUBSTRING,
						   call->type, call->variant, gpucol_arg(compiler, call, 0),
						   gpucol_translated_arg(compiler, call, 1, GPUCOL_BYTES, translate_regex));
}

/* clang-format off */
#define COUNTING(funcid, op, option) {funcid, compile_counting, DIRECT_VARIANT(op, option)}
#define SEARCHING(funcid, op) {funcid, compile_searching, DIRECT_VARIANT(op, 0)}

#define MATCHING(type) \
	{F_##type##LIKE, compile_like, 0}, \
	{F_##type##NLIKE, compile_like, GPUCOL_NOT_MATCHING}, \
	{F_##type##ICLIKE, compile_like, IGNORING_CASE}, \
	{F_##type##ICNLIKE, compile_like, IGNORING_CASE | GPUCOL_NOT_MATCHING}, \
	{F_##type##REGEXEQ, compile_regex, 0}, \
	{F_##type##REGEXNE, compile_regex, GPUCOL_NOT_MATCHING}

const GpucolBuiltin gpucol_text_builtins[] = {
	DIRECT(F_TEXTCAT, CONCATENATE, 0),
	DIRECT(F_BYTEACAT, CONCATENATE, 0),
	DIRECT(F_OCTET_LENGTH_TEXT, LENGTH, GPUCOL_IN_BYTES),
	DIRECT(F_OCTET_LENGTH_BPCHAR, LENGTH, GPUCOL_IN_BYTES),
	DIRECT(F_OCTET_LENGTH_BYTEA, LENGTH, GPUCOL_IN_BYTES),
	DIRECT(F_LENGTH_BYTEA, LENGTH, GPUCOL_IN_BYTES),
	DIRECT(F_TEXT_BPCHAR, TRIM, GPUCOL_TRIM_END),
	{F_LTRIM_TEXT, compile_trim, GPUCOL_TRIM_START},
	{F_RTRIM_TEXT, compile_trim, GPUCOL_TRIM_END},
	{F_BTRIM_TEXT, compile_trim, GPUCOL_TRIM_START | GPUCOL_TRIM_END},
	COUNTING(F_LENGTH_TEXT, LENGTH, GPUCOL_IN_CHARACTERS),
	COUNTING(F_CHAR_LENGTH_TEXT, LENGTH, GPUCOL_IN_CHARACTERS),
	COUNTING(F_CHARACTER_LENGTH_TEXT, LENGTH, GPUCOL_IN_CHARACTERS),
	COUNTING(F_SUBSTR_TEXT_INT4_INT4, SUBSTRING, GPUCOL_CUT_FROM_FOR),
	COUNTING(F_SUBSTRING_TEXT_INT4_INT4, SUBSTRING, GPUCOL_CUT_FROM_FOR),
	COUNTING(F_SUBSTR_TEXT_INT4, SUBSTRING, GPUCOL_CUT_FROM),
	COUNTING(F_SUBSTRING_TEXT_INT4, SUBSTRING, GPUCOL_CUT_FROM),
	COUNTING(F_LEFT, SUBSTRING, GPUCOL_CUT_LEFT),
	COUNTING(F_RIGHT, SUBSTRING, GPUCOL_CUT_RIGHT),
	SEARCHING(F_STRPOS, POSITION),
	SEARCHING(F_POSITION_TEXT_TEXT, POSITION),
	SEARCHING(F_STARTS_WITH, STARTS_WITH),
	SEARCHING(F_SPLIT_PART, SPLIT_PART),
	{F_LENGTH_BPCHAR, compile_unpadded_length},
	{F_CHAR_LENGTH_BPCHAR, compile_unpadded_length},
	{F_CHARACTER_LENGTH_BPCHAR, compile_unpadded_length},
	{F_VARCHAR_VARCHAR_INT4_BOOL, compile_varchar_cast},
	{F_CONVERT_TO, compile_convert_to},
	{F_TEXT_BOOL, compile_bool_to_text},
	{F_LOWER_TEXT, compile_case_change, 0},
	{F_UPPER_TEXT, compile_case_change, GPUCOL_TO_UPPER},
	{F_SUBSTRING_TEXT_TEXT, compile_regex, 0},
	MATCHING(TEXT),
	MATCHING(BPCHAR),
	{InvalidOid}
};
/* clang-format on */
