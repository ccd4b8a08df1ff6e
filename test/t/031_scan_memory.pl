# A backend's memory does not grow with GpucolScan's rows, groups or rescans.

use strict;
use warnings FATAL => 'all';

use GpucolNode;
use Test::More;

my $rows = 100_000;
my $rescans = 300;

my $node = GpucolNode->launch(
	'scan_memory', 'session_preload_libraries = gpucol',
	'work_mem = 64kB', 'gpucol.batch_size = 64kB', 'jit = off');
$node->query(
	qq{
	CREATE FUNCTION memory_now() RETURNS bigint LANGUAGE plpgsql SET gpucol.enable_scan = off
	AS 'BEGIN RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts); END';
	CREATE TABLE large AS SELECT id, 'İ' || id AS word FROM generate_series(1, $rows) id;
	CREATE TABLE small AS SELECT * FROM large LIMIT 300});

# The growth between a query's middle row and its last.
sub growth_query
{
	my ($query, $count) = @_;

	return "SELECT max(memory) - min(memory) FROM (
	            SELECT CASE WHEN nextval('seen') IN ($count / 2, $count) THEN memory_now() END AS memory, q
	            FROM ($query OFFSET 0) q OFFSET 0) sampled
	        HAVING count(memory) = 2 AND count(q) > 0";
}

my $each = "FROM generate_series(1, $rescans) k";
my %queries = (
	'projected rows' => [ "SELECT word || 'x', id / 3.0 FROM large WHERE id > 0", $rows ],
	'rows that fall back' => [ "SELECT lower(word) FROM large WHERE id > 0", $rows ],
	'merged groups' => [ 'SELECT md5(word), avg(id), max(word), count(DISTINCT id) FROM large GROUP BY 1', $rows ],
	'rescans of rows' => [ "SELECT (SELECT word FROM small WHERE id = k + (SELECT k - k)) $each", $rescans ],
	'rescans of groups' => [ "SELECT (SELECT sum(id) FROM small GROUP BY id % k ORDER BY 1 LIMIT 1) $each", $rescans ],
	'rescans of merged groups' =>
	  [ "SELECT (SELECT max(lower(word)) FROM small WHERE id < k * length(now()::text)) $each", $rescans ],);

for my $device (qw(cpu gpu))
{
	for my $name (sort keys %queries)
	{
		my ($query, $count) = @{ $queries{$name} };
		my $prepare = "SET gpucol.device = $device; CREATE TEMP SEQUENCE seen;";
		my $growth = $node->query("$prepare SELECT FROM memory_now();" . growth_query($query, $count));

		like($node->query("$prepare EXPLAIN $query"), qr/GpucolScan/, "$name on the $device: taken");
		cmp_ok($growth, '<', $count == $rows ? 4 * $rows : 16 * $rescans, "$name on the $device: memory is flat");
	}
}

# More than two results' worth of groups, which leave the card before the first is returned.
my $groups = 'SELECT count(*), sum(id * n) FROM (SELECT id, sum(id % 7) AS n FROM many GROUP BY 1) g';
$node->query('CREATE TABLE many AS SELECT id FROM generate_series(1, 600000) id');
my $expected = $node->query("SET gpucol.enable_scan = off; SET work_mem = '256MB'; $groups");
for my $room (q{work_mem = '64kB'}, q{work_mem = '12MB'}, q{work_mem = '64MB'; SET temp_file_limit = 0})
{
	my ($answer, $gpu_rows) =
	  @{ $node->query_counting('gpu_rows', "SET gpucol.device = gpu; SET gpucol.batch_size = '64MB'; SET $room; $groups") };

	is($answer, $expected, "many groups with $room");
	cmp_ok($gpu_rows, '>=', 600000, 'were made on the GPU');
}

done_testing();
