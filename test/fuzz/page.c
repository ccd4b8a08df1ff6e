/*
 * page.c
 *		Fuzz the deforming of heap pages.
 *
 * The input is a recipe: a table's attributes, some damage, and its tuples.  The
 * page that it makes must deform to the values that were put in.  Then the damage
 * is done, and whatever is read must still lie within its own tuple.
 */
#include "fuzz.h"
#include "pass_page.h"

#define MOST_ATTRIBUTES (2 * GPUCOL_DEFORM_COLUMNS)
#define MOST_TUPLES 40
#define MOST_DAMAGE 8
#define BLOCK_NUMBER 0xFFFFFFFEU

typedef struct Kind
{
	GpucolAttribute attribute;
	uint8_t			type;
} Kind;

/* The last four are uuid, name, text and an array of bigint. */
static const Kind kinds[] = {
	{{1, 1}, GPUCOL_BOOL},	 {{2, 2}, GPUCOL_INT2},	  {{4, 4}, GPUCOL_INT4},
	{{8, 8}, GPUCOL_INT8},	 {{4, 4}, GPUCOL_FLOAT4}, {{8, 8}, GPUCOL_FLOAT8},
	{{16, 1}, GPUCOL_BYTES}, {{64, 1}, GPUCOL_BYTES}, {{-1, 4}, GPUCOL_BYTES},
	{{-1, 8}, GPUCOL_BYTES},
};

typedef enum Storage
{
	STORED_SHORT,
	STORED_LONG,
	STORED_COMPRESSED,
	STORED_ELSEWHERE,
	STORED_NULL,
	NUM_STORAGES
} Storage;

/* Where a value's bytes were put, from the start of its tuple. */
typedef struct Cell
{
	uint32_t offset;
	uint32_t len;
	uint8_t	 state;
} Cell;

typedef struct Table
{
	GpucolValue		recipe; /* what is left of it */
	int				nattributes;
	GpucolAttribute attributes[MOST_ATTRIBUTES];
	uint8_t		   *page;
	uint32_t		nlines;
	uint32_t		upper;
	int				counts[MOST_TUPLES];
	Cell			cells[MOST_TUPLES][MOST_ATTRIBUTES];
} Table;

static uint32_t
choose(Table *table, uint32_t bound)
{
	if (table->recipe.len == 0)
		return 0;
	table->recipe.len--;
	return *table->recipe.data++ % bound;
}

static uint32_t
aligned(uint32_t offset, uint32_t align)
{
	return (offset + align - 1) / align * align;
}

/* Store a value as heap_fill_tuple() does. */
static Cell
put_value(Table *table, uint8_t *tuple, uint32_t offset, GpucolAttribute attribute, Storage storage)
{
	Cell cell = {aligned(offset, attribute.align), attribute.len, GPUCOL_VALID};

	if (attribute.len < 0 && storage == STORED_SHORT)
	{
		cell = (Cell){offset + 1, choose(table, 127), GPUCOL_VALID};
		tuple[offset] = (cell.len + 1) << 1 | 1;
	}
	else if (attribute.len < 0 && storage == STORED_ELSEWHERE)
	{
		cell = (Cell){offset + 1, GPUCOL_TOAST_POINTER_SIZE - 1, GPUCOL_RECHECK};
		tuple[offset] = 1;
	}
	else if (attribute.len < 0)
	{
		uint32_t len = choose(table, 256);
		uint32_t header = (len + 4) << 2 | (storage == STORED_COMPRESSED ? 2 : 0);

		memcpy(tuple + cell.offset, &header, sizeof(header));
		cell = (Cell){cell.offset + 4, len, storage == STORED_LONG ? GPUCOL_VALID : GPUCOL_RECHECK};
	}
	memset(tuple + cell.offset, (int) choose(table, 256), cell.len);
	return cell;
}

/* Returns the tuple's length.  It may lack attributes that were added later. */
static uint32_t
form_tuple(Table *table, uint8_t *tuple)
{
	int		 count = table->nattributes - (int) choose(table, table->nattributes + 1);
	bool	 has_nulls = choose(table, 2);
	uint32_t len = aligned(GPUCOL_TUPLE_NULLS_AT + (has_nulls ? (count + 7) / 8 : 0), 8);
	uint16_t infomask2 = count | choose(table, 32) << 11;

	memcpy(tuple + GPUCOL_TUPLE_INFOMASK2_AT, &infomask2, sizeof(infomask2));
	tuple[GPUCOL_TUPLE_INFOMASK_AT] = has_nulls | choose(table, 128) << 1;
	tuple[GPUCOL_TUPLE_DATA_OFFSET_AT] = len;
	table->counts[table->nlines] = count;
	for (int i = 0; i < table->nattributes; i++)
	{
		Cell   *cell = &table->cells[table->nlines][i];
		Storage storage = i < count ? choose(table, NUM_STORAGES - !has_nulls) : STORED_NULL;

		*cell = (Cell){0, 0, GPUCOL_NULL};
		if (storage == STORED_NULL)
			continue;
		if (has_nulls)
			tuple[GPUCOL_TUPLE_NULLS_AT + i / 8] |= 1 << i % 8;
		*cell = put_value(table, tuple, len, table->attributes[i], storage);
		len = cell->offset + cell->len;
	}
	return len;
}

static void
fill_page(Table *table)
{
	uint32_t *pointers = (uint32_t *) (table->page + GPUCOL_PAGE_HEADER_SIZE);

	memset(table->page, 0, GPUCOL_PAGE_SIZE);
	table->upper = GPUCOL_PAGE_SIZE;
	while (table->recipe.len > 0 && table->nlines < MOST_TUPLES)
	{
		uint8_t	 tuple[2 * GPUCOL_PAGE_SIZE] = {};
		uint32_t flags = choose(table, 4);
		uint32_t len = form_tuple(table, tuple);

		if (GPUCOL_PAGE_HEADER_SIZE + sizeof(uint32_t) * MOST_TUPLES + aligned(len, 8) >
			table->upper)
			break;
		table->upper -= aligned(len, 8);
		memcpy(table->page + table->upper, tuple, len);
		pointers[table->nlines++] = table->upper | flags << 15 | len << 17;
	}
	*(uint32_t *) table->page = BLOCK_NUMBER;
	*(uint16_t *) (table->page + GPUCOL_PAGE_LOWER_AT) =
		GPUCOL_PAGE_HEADER_SIZE + table->nlines * sizeof(uint32_t);
}

static void
choose_table(Table *table, GpucolDeform *deform)
{
	table->nattributes = 1 + (int) choose(table, MOST_ATTRIBUTES);
	if (choose(table, 2))
	{
		deform->wanted[0] = GPUCOL_ATTRIBUTE_COUNT;
		deform->columns[deform->ncolumns++].type = GPUCOL_INT4;
	}
	for (int i = 0; i < table->nattributes; i++)
	{
		uint32_t choice = choose(table, 2 * COUNT_OF(kinds));

		table->attributes[i] = kinds[choice / 2].attribute;
		if (choice % 2 == 0 && deform->ncolumns < GPUCOL_DEFORM_COLUMNS)
		{
			deform->wanted[deform->ncolumns] = (int16_t) i;
			deform->columns[deform->ncolumns++].type = kinds[choice / 2].type;
		}
	}
}

static bool
cell_was_read(const Table *table, const GpucolDeform *deform, int index, uint32_t row,
			  GpucolValue tuple)
{
	const GpucolColumn *column = &deform->columns[index];
	GpucolValue			value = gpucol_load(column, row);
	Cell				cell;

	if (deform->wanted[index] == GPUCOL_ATTRIBUTE_COUNT)
		return value.state == GPUCOL_VALID && value.word == table->counts[row];
	cell = table->cells[row][deform->wanted[index]];
	if (cell.state != GPUCOL_VALID || value.state != GPUCOL_VALID)
		return value.state == cell.state;
	if (column->type == GPUCOL_BYTES)
		return value.len == cell.len && (cell.len == 0 || value.data == tuple.data + cell.offset);
	return memcmp((uint8_t *) column->values + row * cell.len, tuple.data + cell.offset,
				  cell.len) == 0;
}

static void
check_row(const Table *table, const GpucolDeform *deform, uint32_t row, bool damaged)
{
	uint32_t	pointer = gpucol_line_pointer(table->page, row);
	uint8_t		state = deform->row_states[row];
	GpucolValue tuple = gpucol_bytes(table->page, 0);

	assert((state == GPUCOL_NULL) == !gpucol_line_in_use(pointer));
	assert(state <= (damaged ? GPUCOL_RECHECK : GPUCOL_NULL));
	assert(deform->row_ids[row] == ((int64_t) *(uint32_t *) table->page << 16) + row + 1);
	if (state != GPUCOL_NULL && (pointer & 0x7FFF) + (pointer >> 17) <= GPUCOL_PAGE_SIZE)
		tuple = gpucol_bytes(table->page + (pointer & 0x7FFF), pointer >> 17);
	assert(state != GPUCOL_VALID || tuple.len > 0);

	for (int i = 0; i < deform->ncolumns; i++)
	{
		GpucolValue value = gpucol_load(&deform->columns[i], row);

		assert(value.state <= GPUCOL_RECHECK);
		assert(value.len == 0 || lies_within(value, tuple));
		assert(damaged || state == GPUCOL_NULL || cell_was_read(table, deform, i, row, tuple));
	}
}

/* Each array has just the size that counting gave, and starts out as no valid result. */
static void *
rows_of(uint32_t nrows, size_t width)
{
	return filled_block(0x7F, nrows * width);
}

static void
check_page(const Table *table, GpucolDeform *deform, bool damaged)
{
	uint64_t counts;
	uint32_t nrows;
	uint32_t in_use = 0;

	gpucol_pass_count_lines(&(GpucolCountLines){1, table->page, &counts}, 0, gpucol_solo());
	nrows = (uint32_t) counts;
	assert(damaged || nrows == table->nlines);
	deform->row_states = rows_of(nrows, 1);
	deform->row_ids = rows_of(nrows, sizeof(int64_t));
	for (GpucolColumn *column = deform->columns; column < deform->columns + deform->ncolumns;
		 column++)
		*column = (GpucolColumn){rows_of(nrows, gpucol_type_width(column->type)),
								 rows_of(nrows, 1),
								 table->page,
								 nrows,
								 column->type,
								 false};

	/* On a GPU a warp shares the page. */
	for (uint32_t lane = 0; lane < GPUCOL_WARP_SIZE; lane++)
		gpucol_pass_deform(deform, 0, (GpucolTeam){lane, GPUCOL_WARP_SIZE});
	for (uint32_t row = 0; row < nrows; row++)
	{
		check_row(table, deform, row, damaged);
		in_use += deform->row_states[row] != GPUCOL_NULL;
	}
	assert(in_use == counts >> 32);

	for (int i = 0; i < deform->ncolumns; i++)
	{
		free(deform->columns[i].values);
		free(deform->columns[i].states);
	}
	free(deform->row_states);
	free(deform->row_ids);
}

static void
check_input(GpucolValue input)
{
	Table		 table = {.recipe = input, .page = aligned_alloc(GPUCOL_ALIGN, GPUCOL_PAGE_SIZE)};
	uint64_t	 first_row = 0;
	GpucolDeform deform = {
		.nitems = 1, .pages = table.page, .first_rows = &first_row, .attributes = table.attributes};
	uint32_t ndamaged = choose(&table, MOST_DAMAGE + 1);
	uint32_t distances[MOST_DAMAGE];
	uint8_t	 bytes[MOST_DAMAGE];

	for (uint32_t i = 0; i < ndamaged; i++)
	{
		distances[i] = choose(&table, 256);
		distances[i] += choose(&table, GPUCOL_PAGE_SIZE / 256) * 256;
		bytes[i] = choose(&table, 256);
	}
	choose_table(&table, &deform);
	fill_page(&table);
	check_page(&table, &deform, false);

	/* Damage falls on the bytes that are in use: the tuples, then the header and line pointers. */
	for (uint32_t i = 0; i < ndamaged; i++)
	{
		uint32_t used = GPUCOL_PAGE_SIZE - table.upper + GPUCOL_PAGE_HEADER_SIZE +
						table.nlines * sizeof(uint32_t);

		table.page[(table.upper + distances[i] % used) % GPUCOL_PAGE_SIZE] = bytes[i];
	}
	check_page(&table, &deform, true);
	free(table.page);
}
