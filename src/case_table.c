/*
 * case_table.c
 *		Ask a collation for its cases, in the form of letter_case.h.
 *
 * The C library and PostgreSQL's simple rules change each character by itself.
 * Unicode's full rules, which ICU follows, also look at the neighbors of a
 * capital sigma, of accented Greek letters, and in Lithuanian of I and J.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/pg_list.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "case_table.h"
#include "letter_case.h"

#define LOWER_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define UPPER_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define ACUTE_ACCENT "\xCC\x81"
#define CAPITAL_SIGMA 0x3A3
#define FIRST_ACCENT 0x300
#define LAST_GREEK 0x3FF

typedef struct CaseTable
{
	Oid	  collation;
	bool  to_upper;
	uint8 bytes[GPUCOL_CASE_TABLE_CODES][2];
} CaseTable;

/* PostgreSQL too keeps what it knows of a collation for good. */
static List *tables = NIL;

static char *
change_case(const char *text, Oid collation, bool to_upper)
{
	return (to_upper ? str_toupper : str_tolower)(text, strlen(text), collation);
}

bool
gpucol_has_plain_ascii_case(Oid collation)
{
	return strcmp(change_case(UPPER_LETTERS, collation, false), LOWER_LETTERS) == 0 &&
		   strcmp(change_case(LOWER_LETTERS, collation, true), UPPER_LETTERS) == 0;
}

static bool
is_lithuanian(Oid collation)
{
	return strcmp(change_case("I" ACUTE_ACCENT, collation, false), "i" ACUTE_ACCENT) != 0;
}

static bool
depends_on_neighbors(pg_wchar code, bool to_upper)
{
	return to_upper ? code >= FIRST_ACCENT && code <= LAST_GREEK : code == CAPITAL_SIGMA;
}

static void
fill(CaseTable *table)
{
	for (pg_wchar code = 1; code < GPUCOL_CASE_TABLE_CODES; code++)
	{
		char  text[GPUCOL_MAX_CHAR_LEN + 1] = {};
		char *changed;

		unicode_to_utf8(code, (unsigned char *) text);
		changed = change_case(text, table->collation, table->to_upper);
		if (strlen(changed) == strlen(text) &&
			pg_utf_mblen((unsigned char *) changed) == (int) strlen(text) &&
			!depends_on_neighbors(code, table->to_upper))
			memcpy(table->bytes[code], changed, sizeof(table->bytes[code]));
		pfree(changed);
	}
}

static const CaseTable *
find_table(Oid collation, bool to_upper)
{
	CaseTable	  made = {collation, to_upper};
	MemoryContext caller;
	ListCell	 *cell;

	foreach(cell, tables)
	{
		const CaseTable *table = lfirst(cell);

		if (table->collation == collation && table->to_upper == to_upper)
			return table;
	}
	fill(&made);
	caller = MemoryContextSwitchTo(TopMemoryContext);
	tables = lappend(tables, memcpy(palloc(sizeof(made)), &made, sizeof(made)));
	MemoryContextSwitchTo(caller);
	return llast(tables);
}

GpucolValue
gpucol_case_table(Oid collation, bool to_upper)
{
	if (is_lithuanian(collation))
		return gpucol_bytes((const uint8 *) "", 0);
	return gpucol_bytes((const uint8 *) find_table(collation, to_upper)->bytes,
						GPUCOL_CASE_TABLE_CODES * 2);
}
