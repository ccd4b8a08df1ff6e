# A hundred connections run short and long queries beside writers, and every
# answer is checked against totals that the writers keep.
#
# LOAD_SECONDS, LOAD_ROWS and LOAD_SEED choose the run.  With LOAD_SECONDS it
# also runs the short query alone, and the same load on PostgreSQL alone, and
# reports times.  LOAD_SETTINGS has more server settings, as in "a=1 b=2".

use strict;
use warnings;

use Faults qw(never_restarted);
use GpucolNode;
use List::Util qw(max min);
use PostgreSQL::Test::Utils;
use Test::More;

my %clients = (short => 70, long => 25, write => 5);
my %transactions = (short => 8, long => 3, write => 40);    # of each client, without LOAD_SECONDS
my $writes_per_second = 200;

my $seconds = $ENV{LOAD_SECONDS};
my $rows = $ENV{LOAD_ROWS} || 20_000;
my $seed = $ENV{LOAD_SEED} || 1;

# "archive" is unlogged, so it always streams.  The others are mostly resident.
my %sizes = (recent => int($rows / 100), history => $rows, archive => int($rows / 4));

my $node = GpucolNode->launch(
	'main', 'session_preload_libraries = gpucol', 'max_connections = 120',
	'max_worker_processes = 24', 'max_parallel_workers = 16', 'max_wal_size = 8GB',
	'shared_buffers = ' . max(4096, int($rows / 35)), 'jit = off',
	split ' ', $ENV{LOAD_SETTINGS} // '');

$node->query(<<'END');
CREATE TABLE totals (of_table text, host text, hits bigint, bytes bigint, PRIMARY KEY (of_table, host)) WITH (fillfactor = 20);

CREATE FUNCTION url(id bigint) RETURNS text LANGUAGE sql IMMUTABLE
	RETURN 'https://host' || id * 7919 % 50 || '.example/articles/' || md5(id::text) || '?page=' || id % 97;

-- STABLE, so that it has the snapshot of the query that it checks.
CREATE FUNCTION verify(checked text, one_host text, answer text[]) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL RESTRICTED SET gpucol.enable_scan = off AS $$
DECLARE
	expected text[] := ARRAY(
		SELECT concat_ws(' ', host, hits, bytes) FROM totals
		WHERE of_table = checked AND host = coalesce(one_host, host) AND hits > 0 ORDER BY host);
BEGIN
	IF coalesce(answer, '{}') <> expected THEN
		RAISE 'wrong answer for %: % instead of %', checked, answer, expected;
	END IF;
END $$;

CREATE PROCEDURE change(changed text, action int, row_id bigint, amount int) LANGUAGE plpgsql SET gpucol.enable_scan = off AS $$
BEGIN
	EXECUTE format(
		'WITH change AS (%s) UPDATE totals SET hits = hits + more_hits, bytes = bytes + more_bytes
		 FROM (SELECT split_part(url, ''/'', 3) AS changed_host, sum(h) AS more_hits, sum(b) AS more_bytes FROM change GROUP BY 1) c
		 WHERE of_table = $3 AND host = changed_host',
		format((ARRAY[
			'UPDATE %I SET bytes = bytes + $2 WHERE id = $1 RETURNING url, 0 AS h, $2 AS b',
			'INSERT INTO %I VALUES ($1, url($1), $2) RETURNING url, 1 AS h, bytes AS b',
			'DELETE FROM %I WHERE id = $1 RETURNING url, -1 AS h, -bytes AS b'])[action], changed))
	USING row_id, amount, changed;
END $$;
END

for my $table (sort keys %sizes)
{
	my $unlogged = $table eq 'archive' ? 'UNLOGGED' : '';
	my $changing = changing_rows($table);

	$node->query(qq{
		SET gpucol.enable_scan = off;
		CREATE $unlogged TABLE $table AS SELECT id, url(id), id % 1000 AS bytes FROM generate_series(1::bigint, $sizes{$table}) id;
		CREATE INDEX ON $table (id) WHERE id <= $changing;
		INSERT INTO totals SELECT '$table', split_part(url, '/', 3), count(*), sum(bytes) FROM $table GROUP BY 2;
		VACUUM (FREEZE, ANALYZE) $table});
}

# As in a log, the writers keep to a small part of each table.
sub changing_rows
{
	return max(50, int($sizes{ $_[0] } / 100));
}

sub by_host
{
	my ($table) = @_;

	return qq{
		SELECT verify('$table', NULL, array_agg(concat_ws(' ', host, hits, bytes) ORDER BY host))
		FROM (SELECT split_part(url, '/', 3) AS host, count(*) AS hits, sum(bytes) AS bytes FROM $table GROUP BY 1) q;};
}

# The rows come back from the scan, and PostgreSQL adds them up.
my $one_host = q{
	\set host random(0, 49)
	WITH q AS MATERIALIZED (SELECT bytes FROM history WHERE split_part(url, '/', 3) = 'host' || :host || '.example')
	SELECT verify('history', 'host' || :host || '.example', array_agg(answer))
	FROM (SELECT concat_ws(' ', 'host' || :host || '.example', count(*), sum(bytes)) AS answer FROM q HAVING count(*) > 0) total;};

# A VACUUM warns when it skips the table, and a warning in the log would pass for a leak.
sub writer
{
	my ($table) = @_;
	my $changing = changing_rows($table);

	return qq{
		\\set id random(1, $changing)
		\\set action random(1, 3)
		BEGIN;
		CALL change('$table', :action, :id, :id % 100);
		\\if random(1, 10) = 1
			ROLLBACK;
		\\else
			COMMIT;
		\\endif
		\\if random(1, 300) = 1
			SET log_min_messages = error;
			VACUUM (SKIP_LOCKED, TRUNCATE off, INDEX_CLEANUP on) $table;
			RESET log_min_messages;
		\\endif};
}

my %scripts = (
	short => [ by_host('recent') ],
	long => [ by_host('history'), by_host('archive'), $one_host ],
	write => [ map { writer($_) } sort keys %sizes ]);

sub start_clients
{
	my ($directory, $kind, $duration, $output) = @_;
	my $length = $duration ? "--time=$duration" : "--transactions=$transactions{$kind}";
	my @command = ('pgbench', '--no-vacuum', "--client=$clients{$kind}", '--jobs=2', $length, "--random-seed=$seed", '--log', "--log-prefix=$directory/$kind.log");

	for my $i (keys @{ $scripts{$kind} })
	{
		append_to_file("$directory/$kind$i.sql", $scripts{$kind}[$i]);
		push @command, "--file=$directory/$kind$i.sql";
	}
	push @command, "--rate=$writes_per_second", '--max-tries=10' if $kind eq 'write';
	return IPC::Run::start([ @command, $node->connstr('postgres') ], '>&', $output);
}

# A line of pgbench's log has the client, a number, microseconds taken, the script, and the time of the end in two parts.
sub summarize
{
	my ($directory, $kind) = @_;
	my @entries = map { [split] } map { split /\n/, slurp_file($_) } glob "$directory/$kind.log.*";
	return "$kind: no query began in time" unless @entries;

	my @times = sort { $a <=> $b } map { $_->[2] / 1000 } @entries;
	my @ends = map { $_->[4] + $_->[5] / 1e6 } @entries;
	my $span = max(@ends) - min(map { $ends[$_] - $entries[$_][2] / 1e6 } keys @entries);

	return sprintf '%-5s %7d queries, %8.1f a second; median %8.1f ms, p99 %8.1f ms, worst %8.1f ms', $kind, scalar @times,
	  @times / $span, @times[ @times / 2, @times * 0.99, -1 ];
}

# Returns what the clients that failed had to say.
sub run_load
{
	my ($title, $duration, $options, @kinds) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir();
	local $ENV{PGOPTIONS} = "-c client_min_messages=error $options";
	my %outputs = map { $_ => '' } @kinds;
	my %runs = map { $_ => start_clients($directory, $_, $duration, \$outputs{$_}) } @kinds;
	my @failed = grep { !$runs{$_}->finish } @kinds;

	return join "\n", @outputs{@failed} if @failed;
	diag join "\n  ", "$title, for $duration s:", map { summarize($directory, $_) } grep { $_ ne 'write' } @kinds if $duration;
	return '';
}

my $totals = 'SET gpucol.enable_scan = off; SELECT sum(hits), sum(bytes) FROM totals';
my $totals_before = $node->query($totals);
my $device = $node->query(q{SELECT gpucol.prewarm('history', 'url', 'bytes'); SELECT name FROM gpucol.devices}) =~ s/.*\n//sr;
is(run_load("On the $device", $seconds, '', qw(short long write)), '', "every answer is right, from seed $seed");
is($node->counter('(cpu_rows, service_starts) = (0, 1) AND resident_rows BETWEEN 1 AND gpu_rows - 1'), 't', 'from one service, of resident and streamed rows');
isnt($node->query($totals), $totals_before, 'while the tables changed');

if ($seconds)
{
	my $brief = max(1, int($seconds / 12));

	is(run_load("On the $device, without long queries", $brief, '', qw(short write)), '', 'short queries alone');
	is(run_load('PostgreSQL alone', 2 * $brief, '-c gpucol.enable_scan=off', qw(short long write)), '', 'PostgreSQL alone');
}
else
{
	# Each job would like to queue three batches of a megabyte.
	$node->reconfigure('gpucol.inject_free_memory = 32MB');
	is(run_load('', 0, '', qw(short long write)), '', 'every query fits where other programs leave 32 MB');
}

$node->query(join ';', map { "SELECT gpucol.evict('$_')" } keys %sizes);
ok($node->service_empties, 'nothing is left in the service');
never_restarted($node);

$node->query(q{UPDATE recent SET bytes = bytes + 1 WHERE id = (SELECT max(id) FROM recent)});
like($node->error_of(by_host('recent')), qr/wrong answer for recent/, 'a wrong answer would be noticed');

done_testing();
