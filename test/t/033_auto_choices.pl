# "auto" moves rows and pages only where that saves more than it costs.

use strict;
use warnings;

use GpucolNode;
use Test::More;

my $rows = 400_000;
my $node = GpucolNode->launch('main', 'session_preload_libraries = gpucol', 'gpucol.device = auto');
my $host = q{gpucol.parse_uri(url, 'HOST')};

$node->query(qq{
	CREATE TABLE hits AS SELECT id, 'https://h' || id % 97 || '.example/' || repeat(md5(id::text), 2) AS url FROM generate_series(1, $rows) id;
	VACUUM ANALYZE hits; SELECT gpucol.prewarm('hits')});

for my $case (
	[ "SELECT $host FROM hits", $rows ],
	[ "SELECT bit_xor(h) FROM (SELECT gpucol.hash(id, url) AS h FROM hits OFFSET 0) hashes", $rows ],
	[ "SELECT $host FROM hits OFFSET 399990", 0 ],
	[ "SELECT *, $host FROM hits", 0 ],
	[ 'SELECT id + 1 FROM hits', $rows ],
	[ 'SELECT id + 1, url, url FROM hits', 0 ])
{
	my ($sql, $gpu_rows) = @$case;
	my ($output, $counted) = @{ $node->query_counting('gpu_rows', $sql) };

	is($counted, $gpu_rows, "$gpu_rows rows on the GPU: $sql");
	ok($output eq $node->query("SET gpucol.enable_scan = off; $sql"), "and PostgreSQL's answer");
}

# Workers hand over whole tuples, while the backend has to make each value that comes from the GPU.
my $export = 'EXPLAIN SELECT ' . join(', ', ('id') x 8) . q{, gpucol.redact_uri(url), gpucol.redact_text(url),
	gpucol.redact_uri(url || '?a=b') FROM hits};
my $many_workers = 'ALTER TABLE hits SET (parallel_workers = 15); SET max_parallel_workers_per_gather = 15;
	SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0';
like($node->query($export), qr/Projection: device/, 'a wide export is taken from two workers');
unlike($node->query("BEGIN; $many_workers; $export; ROLLBACK"), qr/GpucolScan/, 'but left to many');

$node->query('CREATE TABLE few AS SELECT * FROM hits LIMIT 30000; ANALYZE few');
like($node->query('EXPLAIN SELECT *, lower(url) FROM few'), qr/Projection: device/, 'a change of case is worth returning whole rows');
unlike($node->query('EXPLAIN SELECT *, lower(url COLLATE "C") FROM few'), qr/GpucolScan/, 'but not of ASCII alone');

$node->query('CREATE TABLE fewer AS SELECT * FROM hits LIMIT 1000; ANALYZE fewer');
like($node->query(q{EXPLAIN SELECT count(*) FROM fewer WHERE url ILIKE '%H7.%'}), qr/Device: CPU/, 'in a filter too, even of a small table');

# Helpers on the CPU would only copy pages that PostgreSQL's workers read where they lie.
$node->query(q{
	CREATE TABLE sparse WITH (fillfactor = 10) AS SELECT id, ''::char(500) AS padding FROM generate_series(1, 12000) id;
	ANALYZE sparse});
unlike($node->query('EXPLAIN SELECT count(*) FROM sparse'), qr/Device: CPU/, 'few rows on many pages are not copied on the CPU');

done_testing();
