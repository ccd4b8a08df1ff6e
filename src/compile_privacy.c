/*
 * compile_privacy.c
 *		Compile the functions that analyse and sanitise URLs and text.
 *
 * Options become constants.  One that is not valid is GPUCOL_RECHECK, so the
 * first row that needs it goes to the scalar function, which raises the error.
 */
#include "postgres.h"

#include "compile_internal.h"
#include "privacy_arguments.h"
#include "suffix_list.h"
#include "utf8.h"

static bool
options_are_invariant(GpucolCompiler *compiler, const GpucolInvocation *call)
{
	for (int i = 1; i < list_length(call->args); i++)
	{
		if (!gpucol_is_invariant(list_nth(call->args, i)))
		{
			gpucol_refuse(compiler, call->expr,
						  psprintf("argument %d must be the same for every row", i + 1));
			return false;
		}
	}
	return true;
}

/* False if an option raises, or is not known while planning. */
static bool
evaluate_options(GpucolCompiler *compiler, const GpucolInvocation *call, NullableDatum *options)
{
	for (int i = 1; i < list_length(call->args); i++)
	{
		GpucolState state =
			gpucol_evaluate(compiler, list_nth(call->args, i), &options[i - 1].value);

		if (state == GPUCOL_RECHECK)
			return false;
		options[i - 1].isnull = state == GPUCOL_NULL;
	}
	return true;
}

/* The second argument of an operation.  A mask is put in the room given. */
static GpucolValue
prepare_constant(GpucolCompiler *compiler, const GpucolInvocation *call, GpucolMask *mask)
{
	NullableDatum options[GPUCOL_MASK_OPTIONS] = {};
	GpucolValue	  unknown = gpucol_no_value(GPUCOL_RECHECK);

	if (!evaluate_options(compiler, call, options))
		return unknown;
	switch (call->variant)
	{
		case GPUCOL_OP_URI_DOMAIN:
			return compiler->parent != NULL ? gpucol_suffix_list(DEBUG1) : unknown;
		case GPUCOL_OP_MASK:
			return gpucol_prepare_mask(options, false, mask) ?
					   gpucol_bytes((const uint8 *) mask, sizeof(GpucolMask)) :
					   unknown;
		case GPUCOL_OP_REDACT_TEXT:
			return list_length(call->args) > 1 ? gpucol_prepare_kinds(options[0], false) :
												 gpucol_integer(GPUCOL_ALL_PII);
		case GPUCOL_OP_REDACT_URI:
			return gpucol_prepare_kept_names(options[0], false);
		default:
			return gpucol_prepare_key(options[0], false);
	}
}

int
gpucol_compile_with_options(GpucolCompiler *compiler, GpucolInvocation *call)
{
	GpucolType type = call->variant == GPUCOL_OP_REDACT_TEXT ? GPUCOL_INT4 : GPUCOL_BYTES;
	GpucolMask mask;
	int		   text;

	if (!gpucol_text_is_utf8())
		return gpucol_refuse_encoding(compiler, call->expr);
	if (!options_are_invariant(compiler, call))
		return GPUCOL_NO_COLUMN;
	text = gpucol_arg(compiler, call, 0);
	return gpucol_add_call(
		compiler->builder, call->variant, call->type, 0, text,
		gpucol_add_constant(compiler->builder, type, prepare_constant(compiler, call, &mask)));
}
