# "auto" has the GPU compute the rows that a query returns only where that saves more than sending them costs.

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
	[ 'SELECT id + 1 FROM hits', 0 ])
{
	my ($sql, $gpu_rows) = @$case;
	my ($output, $counted) = @{ $node->query_counting('gpu_rows', $sql) };

	is($counted, $gpu_rows, "$gpu_rows rows on the GPU: $sql");
	ok($output eq $node->query("SET gpucol.enable_scan = off; $sql"), "and PostgreSQL's answer");
}

done_testing();
