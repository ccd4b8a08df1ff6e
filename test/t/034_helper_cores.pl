# A scan on the CPU launches only helpers that have a core each.

use strict;
use warnings;

use GpucolNode;
use PostgreSQL::Test::Utils qw(slurp_file system_or_bail);
use Test::More;

my $node = GpucolNode->launch('main', 'session_preload_libraries = gpucol', 'gpucol.device = cpu');
my ($allowed) = slurp_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\S+)/m;
my @cores = map { /(\d+)-(\d+)/ ? $1 .. $2 : $_ } split /,/, $allowed;

# A page to a row, so that the size asks for three helpers.
$node->query(q{CREATE TABLE sparse WITH (fillfactor = 10) AS SELECT id, ''::char(500) AS padding FROM generate_series(1, 5200) id});

my $session = $node->session;
my $backend = $session->query_safe('SELECT pg_backend_pid()');

for my $case ([ 1, 2, 0 ], [ 2, 2, 1 ], [ 2, 0, 0 ], [ 4, 2, 2 ])
{
	my ($ncores, $workers, $helpers) = @$case;

  SKIP:
	{
		skip("this takes $ncores cores", 2) if $ncores > @cores;
		system_or_bail('taskset', '--cpu-list', '--pid', join(',', @cores[ 0 .. $ncores - 1 ]), $backend);
		$session->query_safe("SET max_parallel_workers_per_gather = $workers");
		like($session->query_safe('EXPLAIN ANALYZE SELECT sum(id) FROM sparse'),
			qr/Helpers Launched: $helpers$/m, "cores: $ncores, workers: $workers, helpers: $helpers");
		is($session->query_safe('SELECT sum(id) FROM sparse'), 5200 * 5201 / 2, 'and the right answer');
	}
}

$session->quit;
done_testing();
