/*
 * kernels_data.cuh
 *		Generated columns for the kernel benchmark.  URLs and names are like those of weblog.py.
 */
#ifndef GPUCOL_KERNELS_DATA_CUH
#define GPUCOL_KERNELS_DATA_CUH

#include <cmath>
#include <string>

#include "../unit/random.h"
#include "kernels_case.cuh"

using Strings = std::vector<std::string>;

/* A number that depends on the row alone, so that any thread can make any row. */
static uint64_t
noise(uint32_t row, uint64_t salt)
{
	return gpucol_xxhash64_word(row, 8, salt);
}

/* A column of word(row), which is a double's bits for a float. */
template <class Word>
static Column
words(GpucolType type, uint32_t nrows, Word word)
{
	Column		 column(type, nrows, false);
	GpucolColumn view = column.view(false);

	in_slices(nrows,
			  [&](uint32_t first, uint32_t count)
			  {
				  for (uint32_t row = first; row < first + count; row++)
					  gpucol_store(&view, row, {(int64_t) word(row), row});
			  });
	return column.send(true);
}

static Column
random_words(GpucolType type, uint32_t nrows)
{
	uint64_t salt = random_word();

	return words(type, nrows, [=](uint32_t row) { return noise(row, salt); });
}

/* Rows drawn from a pool, and laid out one after another with a gap between. */
static Column
strings(const Strings &pool, uint32_t nrows, uint32_t gap = 0)
{
	Column		column(GPUCOL_BYTES, nrows, false);
	GpucolSpan *spans = (GpucolSpan *) column.values.host.get();
	uint64_t	salt = random_word();
	uint32_t	size = 0;
	auto		drawn = [&](uint32_t row) -> const std::string &
	{ return pool[row < pool.size() ? row : (noise(row, salt) >> 32) * pool.size() >> 32]; };

	for (uint32_t row = 0; row < nrows; row++)
	{
		spans[row] = {size, (uint32_t) drawn(row).size()};
		size += spans[row].len + gap;
	}
	column.bytes = Mirror(size);
	in_slices(nrows,
			  [&](uint32_t first, uint32_t count)
			  {
				  for (uint32_t row = first; row < first + count; row++)
					  memcpy(column.bytes.host.get() + spans[row].offset, drawn(row).data(),
							 spans[row].len);
			  });
	return column.send(true);
}

static Column
constant(Column column)
{
	column.constant = true;
	return column;
}

static Column
constant(GpucolType type, int64_t word)
{
	return constant(words(type, 1, [=](uint32_t) { return word; }));
}

/* One row in eight is NULL or left to PostgreSQL. */
static Mirror
random_states(uint32_t nrows)
{
	Mirror states(nrows);

	for (uint32_t row = 0; row < nrows; row++)
		states.host.get()[row] = random_below(8) > 0 ? GPUCOL_VALID : GPUCOL_NULL + random_below(2);
	states.send(true);
	return states;
}

static Column
with_states(Column column)
{
	column.states = random_states(column.nrows);
	return column;
}

template <class Make>
static Strings
pool_of(size_t count, Make make)
{
	Strings pool(count);

	std::generate(pool.begin(), pool.end(), make);
	return pool;
}

static std::string
any_of(const Strings &choices)
{
	return choices[random_below((uint32_t) choices.size())];
}

static std::string
zipf(int count)
{
	return std::to_string((int) pow(count + 1, random_below(1 << 20) / (double) (1 << 20)));
}

static std::string
log_url()
{
	char session[9];

	snprintf(session, sizeof(session), "%x", (uint32_t) random_word());
	return "https://www.site" + zipf(100000) + ".example.com" +
		   any_of({"/products/item-", "/articles/story-", "/static/images/photo-", "/cart/add/"}) +
		   zipf(200) + "?sid=" + session +
		   (random_below(10) < 7 ?
				"&lang=en&view=full" :
				any_of({"&utm_source=ads&utm_medium=cpc", "&utm_source=newsletter",
						"&utm_campaign=spring_sale", ""}));
}

/* About len bytes, most of them in parameters that come before the usual ones. */
static std::string
long_url(size_t len)
{
	std::string url = log_url();
	std::string padding;

	while (url.size() + padding.size() < len)
		padding.append("p") += zipf(99) + "=" + std::to_string(random_word()) + "&";
	return url.insert(url.find('?') + 1, padding);
}

static std::string
person()
{
	std::string given = any_of({"Mira", "Tess", "Jon", "Kofi", "Yuki", "Inés", "Björn", "Wei"});
	std::string surname = any_of({"Vo", "Har", "Lin", "Oka", "Sten", "Øs", "Nak", "Ash"}) +
						  any_of({"ss", "son", "berg", "ez", "ova", "ford", "mura", "ley"});

	return random_below(10) > 0 ? given + " " + surname : surname + ", " + given;
}

#endif
