# Long values, many columns, many bytes, many rows and many groups, through every way in.
#
# SIZES=full has a value of 100 MB, and more than 2^31 bytes in a column and rows in a count.

use strict;
use warnings FATAL => 'all';

use Hostile qw(agrees launch measure sized);
use Test::More;

my $node = launch('sizes', 'gpucol.cache_size = 4GB', 'gpucol.device_memory = 8GB');
my $both_devices = [qw(cpu streamed)];
my $without_scan = 'SET gpucol.enable_scan = off;';

# One long value, between short ones.
my $length = sized(2_200_000, 100_000_000);
my $words = $length / 20;

$node->query(
	qq{
	CREATE TABLE long (id int, url text, visibility text DEFAULT 'public');
	ALTER TABLE long ALTER url SET STORAGE EXTERNAL;
	INSERT INTO long SELECT id, 'https://h' || id % 3 || '.example/?q=' || repeat('Mira a\@b.example %41', CASE id WHEN 5 THEN $words ELSE 1 END)
	FROM generate_series(1, 9) id;
	VACUUM long});

is( $node->query(
		qq{$without_scan
		SELECT gpucol.parse_uri(url, 'QUERY', 'q') = repeat('Mira a\@b.example %41', $words),
		       gpucol.spark_parse_url(replace(url, ' ', '+'), 'HOST') = 'h2.example',
		       gpucol.uri_param(url, 'q') = repeat('Mira a\@b.example A', $words),
		       gpucol.uri_domain(url) = 'h2.example',
		       gpucol.mask(url) = 'xxxxx://xn.xxxxxxx/?x=' || repeat('Xxxx x\@x.xxxxxxx %nn', $words),
		       gpucol.redact_text(replace(url, '%41', ' ')) = 'https://h2.example/?q=' || repeat('Mira [EMAIL]  ', $words),
		       gpucol.redact_uri(url) = 'https://h2.example/?q=[REDACTED]',
		       gpucol.redact(url, visibility) = 'a https://h2.example/?q=Mira',
		       gpucol.hash(url) = gpucol.murmur3_32(convert_to(url, 'UTF8')),
		       gpucol.fingerprint(url) <> gpucol.fingerprint(url || ' '),
		       gpucol.pseudonym(url, 'sixteen bytes...') <> gpucol.pseudonym(url || ' ', 'sixteen bytes...')
		FROM long WHERE id = 5}),
	join('|', ('t') x 11),
	'a long value: scalar functions');

agrees($node, 'a long value as a key', 'SELECT count(*), sum(length(url)) FROM (SELECT DISTINCT url FROM long OFFSET 0) urls', fallback => undef);
agrees(
	$node, 'a long value in aggregates',
	q{SELECT gpucol.parse_uri(url, 'HOST'), count(DISTINCT url), length(max(url COLLATE "C")), gpucol.checksum(url) FROM long GROUP BY 1},
	fallback => 1);
agrees($node, 'a long value in a filter', q{SELECT id FROM long WHERE url LIKE '%41Mira%'}, fallback => 1);

# Each function over a table, with its rows in order, and the same by scalar functions.
sub functions_agree
{
	my ($name, $table, $url, $visibility) = @_;
	my %forms = (
		hash_rows => [ "SELECT (source).id, hash FROM gpucol.hash_rows(NULL::$table)", "SELECT id, gpucol.hash($table.*) FROM $table" ],
		parse_uri_rows => [
			"SELECT (source).id, host, query FROM gpucol.parse_uri_rows(NULL::$table, '$url')",
			"SELECT id, gpucol.parse_uri($url, 'HOST'), gpucol.parse_uri($url, 'QUERY') FROM $table"
		],
		redact_rows => [
			"SELECT id, $url FROM gpucol.redact_rows(NULL::$table, '$url', '$visibility')",
			"SELECT id, gpucol.redact($url, $visibility) FROM $table"
		],
		gather_rows => [ "SELECT * FROM gpucol.gather_rows(NULL::$table, '{1,5,6}', '{id}')", "SELECT * FROM $table WHERE id IN (1, 5, 6)" ],
		checksum => [ "SELECT gpucol.checksum($table.*) FROM $table", "SELECT sum(gpucol.fingerprint($table.*)) FROM $table" ]);

	for my $function (sort keys %forms)
	{
		my ($batched, $scalar) =
		  map { "$without_scan SET synchronize_seqscans = off; SELECT md5(string_agg(hash_record(found)::text, ',')) FROM ($_) found" }
		  @{ $forms{$function} };

		agrees($node, "$name in $function", $batched, answer => $node->query($scalar), ways => $both_devices, fallback => undef);
	}
	return;
}

functions_agree('a long value', qw(long url visibility));
for my $call ('hash_rows(NULL::long)', q{parse_uri_rows(NULL::long, 'url')}, q{redact_rows(NULL::long, 'url', 'visibility')})
{
	is_deeply([ @{ measure($node, "SELECT FROM gpucol.$call") }{qw(streamed fallback)} ], [ 8, 1 ], "$call keeps the long row from the GPU");
}
cmp_ok($node->query_counting('bytes_to_gpu', 'SELECT count(DISTINCT url) FROM long')->[1], '<', $length, 'and so does a grouping');
$node->query('DROP TABLE long');

# The most columns that a table can have.
my @numbers = map { "c$_" } 1 .. 1597;

$node->query('CREATE TABLE wide AS SELECT id, '
	  . join(', ', map { "nullif((id + $_) % 7, 0)::int2 AS c$_" } 1 .. @numbers)
	  . q{, '//h' || id AS url, text 'public' AS visibility FROM generate_series(1, 20) id; VACUUM wide});
agrees($node, 'the last of 1,600 columns', 'SELECT url, sum(c1597) FROM wide GROUP BY 1');
agrees($node, 'all 1,600 columns', 'SELECT * FROM wide WHERE id > 1', ways => $both_devices);
agrees($node, '1,600 columns in a checksum', 'SELECT gpucol.checksum(wide) FROM wide', ways => $both_devices);
agrees($node, '1,600 built strings', 'SELECT ' . join(', ', map { "$_ || url" } @numbers) . ' FROM wide WHERE id > 1', ways => $both_devices, fallback => undef);
functions_agree('1,600 columns', qw(wide url visibility));

# A column of more bytes than a batch holds, or than a signed 32-bit offset does.
my $rows = sized(3000, 1_150_000);

$node->query(
	qq{
	CREATE TABLE bulky AS SELECT id, rpad('//h' || id % 9 || '/?' || id, 1900, 'xy') AS url, text 'public' AS visibility
	FROM generate_series(1, $rows) id;
	VACUUM bulky});
$node->reconfigure('gpucol.batch_size = ' . sized('1MB', '64MB'));
agrees($node, 'many bytes, summed', q{SELECT gpucol.parse_uri(url, 'HOST'), sum(length(url || '.')) FROM bulky GROUP BY 1}, megabytes => 600);
agrees($node, 'many bytes, returned', 'SELECT count(*), sum(hashtext(url)) FROM (SELECT url FROM bulky WHERE id > 0 OFFSET 0) urls');
agrees($node, 'many bytes of keys', 'SELECT count(*), sum(hashtext(url)) FROM (SELECT DISTINCT url FROM bulky OFFSET 0) urls');
agrees($node, 'many bytes of keys, in memory', q{SET work_mem = '8GB'; SET temp_file_limit = 0; SELECT count(DISTINCT url) FROM bulky},
	answer => $rows, ways => ['cpu']);
agrees($node, 'more bytes of keys than a table holds', q{SET work_mem = '8GB'; SELECT count(DISTINCT url || url) FROM bulky},
	answer => $rows, ways => ['cpu']);
functions_agree('many bytes', qw(bulky url visibility));
$node->query('DROP TABLE bulky');

# The same table many times over has more rows than a signed 32-bit count does.
my $copies = sized(3, 540);

$rows = sized(50_000, 4_000_000);
$node->query("CREATE TABLE numbers AS SELECT generate_series(1, $rows) AS id; VACUUM numbers");
agrees($node, 'a group for each row', 'SELECT count(*), sum(total) FROM (SELECT sum(id) AS total FROM numbers GROUP BY id OFFSET 0) groups');
agrees($node, 'one group', 'SELECT id / 1000000000, count(DISTINCT id), percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM numbers GROUP BY 1');

my $all = 'SELECT count(*), sum(id), avg(id)::float8 FROM (' . join(' UNION ALL ', ('TABLE numbers') x $copies) . ') copies';

for my $way (qw(cpu gpu))
{
	my $found = measure($node, "SET gpucol.device = $way; $all");

	is($found->{answer}, join('|', $copies * $rows, $copies * ($rows / 2) * ($rows + 1), ($rows + 1) / 2), "many rows: $way");
	is($way eq 'cpu' ? $found->{cpu} : $found->{streamed} + $found->{resident}, $copies * $rows, 'and gpucol.stats counts them');
}

done_testing();
