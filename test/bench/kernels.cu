/*
 * kernels.cu
 *		Time the kernels alone, on batches that are on the card already.
 *
 *		bench-kernels [edges] [hash] [gather] [redact] [uri] [expressions] [lengths]
 *
 * Each result is first compared with the CPU's.  A rate counts the bytes of the
 * columns in and out, which are far more than the card's cache holds, and is
 * set against a plain copy in the same run.  "edges" times nothing: it compares
 * small and awkward batches, and is quick enough for compute-sanitizer.
 * cupy_take.py times the same random gather in CuPy.
 */
#include "kernels_data.cuh"

constexpr uint32_t WORD_ROWS = 1 << 26;
constexpr uint32_t NAME_ROWS = 1 << 24;
constexpr uint32_t URL_ROWS = 1 << 23;
constexpr uint32_t POOL_SIZE = 1 << 14;

constexpr GpucolCudaTuning ALWAYS_THREAD = {UINT32_MAX, GPUCOL_STAGE_SIZE};
constexpr GpucolCudaTuning ALWAYS_WARP = {0, GPUCOL_STAGE_SIZE};
constexpr GpucolCudaTuning UNSTAGED = {GPUCOL_TEAM_LEN, 0};

static const struct
{
	GpucolOp   op;
	GpucolType type;
} HASHES[] = {{GPUCOL_OP_HASH, GPUCOL_INT4},
			  {GPUCOL_OP_SPARK_HASH, GPUCOL_INT4},
			  {GPUCOL_OP_SPARK_XXHASH64, GPUCOL_INT8},
			  {GPUCOL_OP_FINGERPRINT, GPUCOL_INT8}};

static int failures = 0;

static double
copy_rate()
{
	static double rate = []
	{
		Mirror from(1 << 30);
		Mirror to(from.size);

		return 2.0 * from.size /
			   seconds_of(
				   [&]
				   {
					   require(cudaMemcpyAsync(to.card.get(), from.card.get(), from.size,
											   cudaMemcpyDefault));
				   });
	}();

	return rate;
}

static void
check(const std::string &label, const Case &work, GpucolCudaTuning tuning = DEFAULT_TUNING)
{
	if (work.agrees(tuning))
		return;
	printf("WRONG: %s\n", label.c_str());
	failures++;
}

static void
measure(const std::string &label, const Case &work, GpucolCudaTuning tuning = DEFAULT_TUNING)
{
	double seconds;

	check(label, work, tuning);
	seconds = seconds_of([&] { work.queue(tuning); });
	printf("%-44s %8.3f ms %6.0f GB/s %4.0f%%\n", label.c_str(), seconds * 1e3,
		   work.bytes_moved() / seconds / 1e9, 100 * work.bytes_moved() / seconds / copy_rate());
}

static void
bench_hash()
{
	Column int4 = random_words(GPUCOL_INT4, WORD_ROWS);
	Column int8 = random_words(GPUCOL_INT8, WORD_ROWS);
	Column other_int8 = random_words(GPUCOL_INT8, WORD_ROWS);
	Column float8 = random_words(GPUCOL_FLOAT8, WORD_ROWS);
	Column urls = strings(pool_of(POOL_SIZE, log_url), URL_ROWS);

	for (auto [op, type] : HASHES)
	{
		Column		seed = constant(type, GPUCOL_HASH_SEED);
		std::string name = gpucol_ops[op].name;

		measure(name + " int4", Case(op, 0, {seed, int4}, type));
		measure(name + " int8", Case(op, 0, {seed, int8}, type));
		measure(name + " int8, int4, float8, int8",
				Case(op, 0, {seed, int8, int4, float8, other_int8}, type));
		measure(name + " url", Case(op, 0, {seed, urls}, type));
	}
}

static void
bench_gather()
{
	Column in_order = words(GPUCOL_INT8, WORD_ROWS, [](uint32_t row) { return row + 1; });
	Column random =
		words(GPUCOL_INT8, WORD_ROWS, [](uint32_t row) { return noise(row, 0) % WORD_ROWS + 1; });
	std::pair<std::string, Column> sources[] = {
		{"int4", random_words(GPUCOL_INT4, WORD_ROWS)},
		{"int8", random_words(GPUCOL_INT8, WORD_ROWS)},
		{"text (spans)", strings({"GET", "POST", "DELETE"}, WORD_ROWS)}};

	for (const auto &[name, source] : sources)
	{
		measure("GATHER in order, " + name,
				Case(GPUCOL_OP_GATHER, 0, {source, in_order}, source.type));
		measure("GATHER at random, " + name,
				Case(GPUCOL_OP_GATHER, 0, {source, random}, source.type));
		measure("GATHER at random, no states, " + name,
				Case(GPUCOL_OP_GATHER, 0, {source, random}, source.type).without_states());
	}
}

static void
bench_redact()
{
	Case redact(GPUCOL_OP_REDACT, 0,
				{strings(pool_of(POOL_SIZE, person), NAME_ROWS),
				 strings({"public", "public", "public", "private"}, NAME_ROWS)},
				GPUCOL_BYTES);

	measure("REDACT", redact);
}

static std::vector<std::pair<std::string, Case>>
uri_cases(const Column &urls)
{
	Column key = constant(strings({"utm_source"}, 1));

	return {{"URI_PART HOST", Case(GPUCOL_OP_URI_PART, GPUCOL_URI_HOST, {urls}, GPUCOL_BYTES)},
			{"URI_KEY", Case(GPUCOL_OP_URI_KEY, 0, {urls, key}, GPUCOL_BYTES)},
			{"URI_ALL_PARTS", Case(GPUCOL_OP_URI_ALL_PARTS, 0, {urls}, GPUCOL_BYTES)},
			{"SPARK_URI_PART HOST",
			 Case(GPUCOL_OP_SPARK_URI_PART, GPUCOL_URI_HOST, {urls}, GPUCOL_BYTES)},
			{"SPARK_URI_KEY", Case(GPUCOL_OP_SPARK_URI_KEY, 0, {urls, key}, GPUCOL_BYTES)}};
}

static void
bench_uri()
{
	Strings pool = pool_of(POOL_SIZE, log_url);

	for (const auto &[name, work] : uri_cases(strings(pool, URL_ROWS)))
	{
		measure(name, work);
		measure(name + ", not staged", work, UNSTAGED);
	}
}

static std::vector<Case>
expression_cases(uint32_t nrows, const Column &text)
{
	Column numbers = words(GPUCOL_INT4, nrows, [](uint32_t row) { return noise(row, 0) >> 33; });
	Column truths = words(GPUCOL_BOOL, nrows, [](uint32_t row) { return noise(row, 1) % 2; });
	Column slash = constant(strings({"/"}, 1));

	return {
		Case(GPUCOL_OP_COMPARE_WORDS, GPUCOL_LESS, {numbers, constant(GPUCOL_INT4, 1 << 30)},
			 GPUCOL_BOOL),
		Case(GPUCOL_OP_INTEGER_ARITHMETIC, GPUCOL_ADD, {numbers, random_words(GPUCOL_INT4, nrows)},
			 GPUCOL_INT4),
		Case(GPUCOL_OP_JUNCTION, 0,
			 {truths, with_states(words(GPUCOL_BOOL, nrows, [](uint32_t row) { return row % 2; }))},
			 GPUCOL_BOOL),
		Case(GPUCOL_OP_POSITION, 0, {text, constant(strings({"utm_source=ads"}, 1))}, GPUCOL_INT4),
		Case(GPUCOL_OP_SPLIT_PART, 0, {text, slash, constant(GPUCOL_INT4, 3)}, GPUCOL_BYTES),
		Case(GPUCOL_OP_CHANGE_CASE, GPUCOL_BEYOND_ASCII, {text, constant(strings({""}, 1))},
			 GPUCOL_BYTES),
		Case(GPUCOL_OP_CONCATENATE, 0, {text, strings({"", "#top"}, text.nrows)}, GPUCOL_BYTES)};
}

static void
bench_expressions()
{
	for (const Case &work :
		 expression_cases(WORD_ROWS, strings(pool_of(POOL_SIZE, log_url), URL_ROWS / 2)))
		measure(work.name(), work);
}

static void
compare_teams(const std::string &label, const Column &urls)
{
	printf("%-22s", label.c_str());
	for (const auto &[name, work] : uri_cases(urls))
	{
		for (GpucolCudaTuning tuning : {ALWAYS_THREAD, ALWAYS_WARP, DEFAULT_TUNING})
		{
			check(name + ", " + label, work, tuning);
			printf(" %5.2f", 1e3 * seconds_of([&, &work = work] { work.queue(tuning); }, 1));
		}
		printf(" |");
	}
	printf("\n");
}

static void
bench_lengths()
{
	constexpr uint32_t nrows = 1 << 20;
	Strings			   pool = pool_of(nrows / 16, log_url);

	printf("\nms with a thread to a row, a warp to a row, and the switch at %d bytes, for\n",
		   GPUCOL_TEAM_LEN);
	printf("HOST | a key | all parts | Spark's HOST | Spark's key\n");
	for (uint32_t len : {256, 512, 1024, 2048, 8192})
	{
		Strings long_urls = pool_of(64, [=] { return long_url(len); });
		Strings mixed(pool.begin(), pool.begin() + 31 * long_urls.size());

		compare_teams("all " + std::to_string(len) + " bytes", strings(long_urls, (1 << 28) / len));
		mixed.insert(mixed.end(), long_urls.begin(), long_urls.end());
		compare_teams("1 in 32 that long", strings(mixed, nrows / 2));
	}
	compare_teams("1M short URLs", strings(pool, nrows));
	pool.resize(nrows, pool[0]);
	pool[nrows / 2] = long_url(1 << 20);
	compare_teams("and one of 1 MB", strings(pool, nrows));
}

/* Text of every length up to a few thousand bytes, mostly short. */
static Strings
awkward(uint32_t (*make)(uint32_t, char *))
{
	return pool_of(1000,
				   [=]
				   {
					   uint32_t	   npieces = 2 + random_below(random_below(50) > 0 ? 12 : 2000);
					   std::string text(npieces * RANDOM_PIECE_SIZE, ' ');

					   text.resize(make(npieces, text.data()));
					   return text;
				   });
}

static std::vector<Case>
word_edges(uint32_t nrows)
{
	std::vector<Case>	cases;
	std::vector<Column> columns;
	Column				map = with_states(
		words(GPUCOL_INT4, nrows, [](uint32_t row) { return (int) (noise(row, 0) % 221) - 110; }));
	Column condition =
		with_states(words(GPUCOL_BOOL, nrows, [](uint32_t row) { return row % 3 > 0; }));

	for (int type = GPUCOL_BOOL; type <= GPUCOL_DECIMAL; type++)
	{
		auto word = [](uint32_t row)
		{ return gpucol_float((double) (int64_t) noise(row, 1) / 7).word; };
		Column column = with_states(words((GpucolType) type, nrows, word));

		cases.emplace_back(GPUCOL_OP_NULL_IF, 0, std::vector<Column>{column, condition},
						   column.type);
		cases.emplace_back(GPUCOL_OP_GATHER, type % 2,
						   std::vector<Column>{with_states(words(column.type, 100, word)), map},
						   column.type);
		if (type != GPUCOL_DECIMAL)
			columns.push_back(column);
	}
	for (auto [op, type] : HASHES)
	{
		std::vector<Column> args = {constant(type, GPUCOL_HASH_SEED), constant(GPUCOL_INT4, -5)};

		args.insert(args.end(), columns.begin(), columns.end());
		cases.emplace_back(op, GPUCOL_HASH_FORM_OPTION(1, GPUCOL_FORM_DATE), args, type);
	}
	return cases;
}

static std::vector<Case>
string_edges(uint32_t nrows, uint32_t gap)
{
	Column			  urls = with_states(strings(awkward(random_url), nrows, gap));
	std::vector<Case> cases = expression_cases(nrows, urls);
	Column			  names = with_states(strings(awkward(random_name), nrows, gap));
	Column			  keys = with_states(strings({"k", "", "v&k", std::string(76, '0')}, nrows));
	Column			  uuids = strings({"0123456789abcdef", "\xff\x80ghijklmnopqrst"}, nrows, gap);
	Column			  seed = constant(GPUCOL_INT8, UINT32_MAX);
	auto add = [&](GpucolOp op, int64_t option, std::vector<Column> args,
				   GpucolType type = GPUCOL_BYTES) { cases.emplace_back(op, option, args, type); };

	/* Spans come in any order. */
	std::reverse((GpucolSpan *) urls.values.host.get(),
				 (GpucolSpan *) urls.values.host.get() + nrows / 2);
	urls.send(true);

	for (int part = 0; part < GPUCOL_URI_NUM_PARTS; part++)
		add(GPUCOL_OP_SPARK_URI_PART, part, {urls});
	add(GPUCOL_OP_URI_PART, GPUCOL_URI_HOST, {urls});
	add(GPUCOL_OP_URI_ALL_PARTS, 0, {urls});
	add(GPUCOL_OP_URI_KEY, 0, {urls, keys});
	add(GPUCOL_OP_URI_KEY, 0, {constant(strings({"/?k=1&=2"}, 1)), keys});
	add(GPUCOL_OP_SPARK_URI_KEY, 0, {urls, keys});
	add(GPUCOL_OP_REDACT, 0,
		{names, with_states(strings({"public", "public", "publiC", ""}, nrows))});
	add(GPUCOL_OP_MURMUR3_32, 0, {urls, seed}, GPUCOL_INT4);
	add(GPUCOL_OP_MURMUR3_128, 0, {urls, seed});
	for (auto [op, type] : HASHES)
		add(op,
			GPUCOL_HASH_FORM_OPTION(1, GPUCOL_FORM_UNPADDED) |
				GPUCOL_HASH_FORM_OPTION(2, GPUCOL_FORM_UUID),
			{constant(type, GPUCOL_HASH_SEED), names, uuids, urls}, type);
	return cases;
}

static void
check_edges()
{
	int count = 0;

	for (uint32_t nrows : {0, 1, 31, 32, 33, 257, 1024, 3003})
	{
		for (std::vector<Case> cases :
			 {word_edges(nrows), string_edges(nrows, nrows % 4 == 1 ? 200 : 0)})
		{
			for (Case &work : cases)
			{
				std::string label =
					std::string(work.name()) + " of " + std::to_string(nrows) + " rows";

				check(label, work);
				work.filter(random_states(nrows));
				check(label + ", filtered and by warps", work, {20, GPUCOL_STAGE_SIZE});
				work.cramp();
				check(label + ", short of room", work);
				count += 3;
			}
		}
	}
	printf("%d small batches compared\n", count);
}

int
main(int argc, char **argv)
{
	const std::pair<std::string, void (*)()> suites[] = {
		{"edges", check_edges},	   {"hash", bench_hash}, {"gather", bench_gather},
		{"redact", bench_redact},  {"uri", bench_uri},	 {"expressions", bench_expressions},
		{"lengths", bench_lengths}};
	const Strings  chosen(argv + 1, argv + argc);
	cudaDeviceProp card;

	for (const std::string &name : chosen)
	{
		if (std::none_of(suites, std::end(suites),
						 [&](const auto &suite) { return suite.first == name; }))
		{
			fprintf(
				stderr,
				"no suite \"%s\": choose from edges, hash, gather, redact, uri, expressions, lengths\n",
				name.c_str());
			return EXIT_FAILURE;
		}
	}
	setlinebuf(stdout);
	require(cudaGetDeviceProperties(&card, 0));
	if (chosen != Strings{"edges"})
		printf("%s copies %.0f GB/s, counting bytes read and written\n", card.name,
			   copy_rate() / 1e9);
	for (const auto &[name, suite] : suites)
	{
		if (chosen.empty() || std::count(chosen.begin(), chosen.end(), name) > 0)
			suite();
	}
	return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
