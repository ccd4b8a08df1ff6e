/*
 * case_table.h
 *		Ask a collation for its cases, in the form of letter_case.h.
 *
 * The database's encoding is UTF-8.
 */
#ifndef GPUCOL_CASE_TABLE_H
#define GPUCOL_CASE_TABLE_H

#include "row.h"

/* Turkish and Azerbaijani, for two, do not pair I with i. */
extern bool gpucol_has_plain_ascii_case(Oid collation);

/* For a collation that has plain cases in ASCII.  It lasts as long as the process. */
extern GpucolValue gpucol_case_table(Oid collation, bool to_upper);

#endif
