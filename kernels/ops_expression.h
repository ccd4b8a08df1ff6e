/*
 * ops_expression.h
 *		Table entries for PostgreSQL's own operators and functions.
 */
#ifndef GPUCOL_OPS_EXPRESSION_H
#define GPUCOL_OPS_EXPRESSION_H

#include "cast.h"
#include "letter_case.h"
#include "logic.h"
#include "pattern.h"
#include "time_functions.h"

#define GPUCOL_PURE (GPUCOL_STRICT | GPUCOL_TOTAL)
#define GPUCOL_SEARCHES (GPUCOL_STRICT | GPUCOL_READS_BYTES | GPUCOL_TEAMWORK)

/* clang-format off */
#define GPUCOL_COMPARISON_OPS(OP) \
	OP(COMPARE_WORDS, MAP, gpucol_op_compare_words, 2, 1, GPUCOL_PURE | GPUCOL_LIGHT, 0, 2) \
	OP(COMPARE_DECIMALS, MAP, gpucol_op_compare_decimals, 2, 1, GPUCOL_PURE | GPUCOL_LIGHT, 0, 6) \
	OP(COMPARE_BYTES, MAP, gpucol_op_compare_bytes, 2, 1, GPUCOL_PURE | GPUCOL_LIGHT, 0, 6) \
	OP(IN_LIST, MAP, gpucol_op_in_list, 2, 1, GPUCOL_STRICT, 0, 15)

#define GPUCOL_LOGIC_OPS(OP) \
	OP(JUNCTION, FOLD, gpucol_op_junction, 0, 1, GPUCOL_TOTAL | GPUCOL_LIGHT, 0, 3) \
	OP(TEST, MAP, gpucol_op_test, 1, 1, GPUCOL_TOTAL | GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 2) \
	OP(JUDGE_NULLS, MAP, gpucol_op_judge_nulls, 3, 1, GPUCOL_TOTAL | GPUCOL_NEVER_NULL | GPUCOL_LIGHT, 0, 2) \
	OP(NULL_IF, MAP, gpucol_op_null_if, 2, 1, GPUCOL_LIGHT, 0, 2) \
	OP(CHOOSE, MAP, gpucol_op_choose, 3, 1, GPUCOL_TOTAL | GPUCOL_LIGHT, 0, 3) \
	OP(CHOOSE_BYTES, BUILD, gpucol_op_choose_bytes, 3, 1, GPUCOL_TEAMWORK, 0, 13) \
	OP(PIECE, MAP, gpucol_op_piece, 2, 1, GPUCOL_PURE | GPUCOL_LIGHT, 0, 2)

#define GPUCOL_NUMBER_OPS(OP) \
	OP(INTEGER_ARITHMETIC, MAP, gpucol_op_integer_arithmetic, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 3) \
	OP(INTEGER_DIVIDE, MAP, gpucol_op_integer_divide, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 5) \
	OP(FLOAT_ARITHMETIC, MAP, gpucol_op_float_arithmetic, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 4) \
	OP(FLOAT_FUNCTION, MAP, gpucol_op_float_function, 1, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 4) \
	OP(DECIMAL_ARITHMETIC, MAP, gpucol_op_decimal_arithmetic, 2, 1, GPUCOL_STRICT, 0, 13) \
	OP(DECIMAL_DIVIDE, MAP, gpucol_op_decimal_divide, 2, 1, GPUCOL_STRICT, 0, 60) \
	OP(DECIMAL_ROUND, MAP, gpucol_op_decimal_round, 2, 1, GPUCOL_STRICT, 0, 25) \
	OP(CAST_WORD, MAP, gpucol_op_cast_word, 1, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 3) \
	OP(CAST_DECIMAL, MAP, gpucol_op_cast_decimal, 1, 1, GPUCOL_STRICT, 0, 15) \
	OP(FLOAT_TO_DECIMAL, MAP, gpucol_op_float_to_decimal, 1, 1, GPUCOL_STRICT, 0, 70) \
	OP(DECODE_NUMERIC, MAP, gpucol_op_decode_numeric, 1, 1, GPUCOL_STRICT, 0, 15) \
	OP(FORMAT_NUMBER, BUILD, gpucol_op_format_number, 1, 1, GPUCOL_STRICT, GPUCOL_NUMBER_TEXT_SIZE, 25) \
	OP(PARSE_INTEGER, MAP, gpucol_op_parse_integer, 1, 1, GPUCOL_STRICT, 0, 13) \
	OP(MANTISSA, MAP, gpucol_op_mantissa, 1, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 3) \
	OP(MANTISSA_BYTES, BUILD, gpucol_op_mantissa_bytes, 1, 1, GPUCOL_STRICT, 16, 13)

#define GPUCOL_TEXT_OPS(OP) \
	OP(LENGTH, MAP, gpucol_op_length, 1, 1, GPUCOL_STRICT, 0, 13) \
	OP(TRIM, MAP, gpucol_op_trim, 1, 1, GPUCOL_PURE, 0, 13) \
	OP(TRIM_CHARACTERS, MAP, gpucol_op_trim_characters, 1, 1, GPUCOL_STRICT, 0, 15) \
	OP(SUBSTRING, MAP, gpucol_op_substring, 3, 1, GPUCOL_STRICT, 0, 15) \
	OP(POSITION, MAP, gpucol_op_position, 2, 1, GPUCOL_SEARCHES, 0, 25) \
	OP(STARTS_WITH, MAP, gpucol_op_starts_with, 2, 1, GPUCOL_STRICT, 0, 13) \
	OP(SPLIT_PART, MAP, gpucol_op_split_part, 3, 1, GPUCOL_SEARCHES, 0, 25) \
	OP(CONCATENATE, BUILD, gpucol_op_concatenate, 2, 1, GPUCOL_SEARCHES, 0, 20) \
	OP(CHANGE_CASE, BUILD, gpucol_op_change_case, 2, 1, GPUCOL_SEARCHES, GPUCOL_TIMES(1, 0), 30) \
	OP(LIKE, MAP, gpucol_op_like, 2, 1, GPUCOL_SEARCHES, 0, 30) \
	OP(REGEX_MATCH, MAP, gpucol_op_regex_match, 2, 1, GPUCOL_STRICT | GPUCOL_READS_BYTES, 0, 50) \
	OP(REGEX_SUBSTRING, MAP, gpucol_op_regex_substring, 2, 1, GPUCOL_STRICT | GPUCOL_READS_BYTES, 0, 50)

#define GPUCOL_TIME_OPS(OP) \
	OP(CONVERT_TIME, MAP, gpucol_op_convert_time, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 8) \
	OP(TRUNCATE_TIME, MAP, gpucol_op_truncate_time, 3, 1, GPUCOL_STRICT, 0, 15) \
	OP(EXTRACT_TIME, MAP, gpucol_op_extract_time, 3, 1, GPUCOL_STRICT, 0, 15) \
	OP(ADD_INTERVAL, MAP, gpucol_op_add_interval, 3, 1, GPUCOL_STRICT, 0, 15) \
	OP(ADD_MICROSECONDS, MAP, gpucol_op_add_microseconds, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 3) \
	OP(BIN_TIME, MAP, gpucol_op_bin_time, 3, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 8) \
	OP(DATE_ARITHMETIC, MAP, gpucol_op_date_arithmetic, 2, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 3) \
	OP(TIME_FROM_EPOCH, MAP, gpucol_op_time_from_epoch, 1, 1, GPUCOL_STRICT | GPUCOL_LIGHT, 0, 4)

#define GPUCOL_EXPRESSION_OPS(OP) \
	GPUCOL_COMPARISON_OPS(OP) GPUCOL_LOGIC_OPS(OP) GPUCOL_NUMBER_OPS(OP) GPUCOL_TEXT_OPS(OP) \
	GPUCOL_TIME_OPS(OP)
/* clang-format on */

#endif
