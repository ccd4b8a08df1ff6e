# Scans that stream to the GPU at the same time share the helpers that one would have.

use strict;
use warnings;

use Faults qw(begin_statement create_visits eventually expected never_restarted outcome settings);
use GpucolNode;
use Test::More;

my $node = GpucolNode->launch('main', settings(), 'gpucol.force_readers = 4', 'gpucol.cache_size = 0', 'gpucol.batch_size = 8kB',
	'max_worker_processes = 16', 'max_parallel_workers = 16');
my %query = create_visits($node, 'visits', 200_000);
my $answer = expected($node, $query{total});
my ($admin, $scan, $stalled) = map { $node->session } 1 .. 3;
my ($scan_pid, $stalled_pid) = map { scalar $_->query_safe('SELECT pg_backend_pid()') } $scan, $stalled;

sub has_helpers
{
	my ($leader, $count) = @_;

	return eventually($admin, "SELECT count(*) = $count FROM pg_stat_activity WHERE leader_pid = $leader");
}

sub scan_launches
{
	my ($count, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is_deeply($node->query_counting('readers_launched', $query{total}), [ $answer, $count ], $name);
}

$admin->query_safe('SET gpucol.enable_scan = off');
scan_launches(4, 'a scan that is alone has all of its helpers');

# A frozen service holds both scans up until both have begun.  It holds no lock while it sleeps.
my $service = $node->services;
my $before = $node->counter('readers_launched');

$stalled->query_safe('SET gpucol.inject_failure = stall');
eventually($admin, "SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $service");
kill 'STOP', $service;
begin_statement($scan, $query{total});
has_helpers($scan_pid, 4);
begin_statement($stalled, $query{total});
ok(has_helpers($stalled_pid, 2), 'a second has half');

# A leader reviews its share after some runs of its own, so its helpers must not take them all.
my $its_helpers = "FROM pg_stat_activity WHERE leader_pid = $scan_pid";
my @helpers = split /\n/, $admin->query_safe("SELECT pid $its_helpers");

eventually($admin, "SELECT count(*) = 4 $its_helpers AND wait_event = 'Extension'");
kill 'STOP', @helpers;
kill 'CONT', $service;
eventually($admin, "SELECT wait_event = 'ParallelFinish' FROM pg_stat_activity WHERE pid = $scan_pid");
kill 'CONT', @helpers;
is(outcome($scan), $answer, 'the first loses no row');
is($node->counter('readers_launched') - $before, 4 + 2, 'when it goes on with half');

scan_launches(2, 'the second still counts');
$admin->query_safe("SELECT pg_cancel_backend($stalled_pid)");
is(outcome($stalled), '57014', 'until it is cancelled');
scan_launches(4, 'and no longer');

begin_statement($stalled, $query{total});
has_helpers($stalled_pid, 4);
$admin->query_safe("SELECT pg_terminate_backend($stalled_pid, 180000)");
scan_launches(4, 'nor does a scan whose backend was terminated');

$_->quit for $admin, $scan;
never_restarted($node);
done_testing();
