# For tests that break things: statements that may fail or go on in the
# background, and the tables that they read.

package Faults;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

our @EXPORT_OK = qw(attempt begin_statement create_visits eventually expected never_restarted outcome settings under_auto);

# For GpucolNode->launch.
sub settings
{
	return ('session_preload_libraries = gpucol', 'max_parallel_workers_per_gather = 0', 'jit = off');
}

# Plan a query for the GPU, which "auto" would not do for a test's small table, and run it under "auto".
sub under_auto
{
	my ($sql) = @_;

	return "SET gpucol.device = gpu; DEALLOCATE ALL; PREPARE planned AS $sql; EXPLAIN EXECUTE planned \\g /dev/null
		SET gpucol.device = auto; EXECUTE planned";
}

# Send a statement to a session, and do not wait for it.
sub begin_statement
{
	my ($session, $sql) = @_;

	$session->query_until(qr/begun\n/, "\\echo begun\n\\unset answer\n$sql\n\\gset\n");
	return;
}

# Wait for it.  Returns its column "answer", or else its SQLSTATE, which is 00000 after a success.
sub outcome
{
	my ($session) = @_;
	my $output = $session->query("\\if :{?answer}\n\\echo :answer\n\\else\n\\echo :SQLSTATE\n\\endif");

	$session->{stderr} = '';
	return $output;
}

sub attempt
{
	my ($session, $sql) = @_;

	begin_statement($session, $sql);
	return outcome($session);
}

# Like poll_query_until(), without a new connection and a long sleep for each try.
sub eventually
{
	my ($session, $sql) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	while (attempt($session, "SELECT ($sql) AS answer") ne 't')
	{
		die "this never became true: $sql" if time > $deadline;
		sleep 0.002;
	}
	return 1;
}

# Make a table of some 70 rows to a page, of which one in a thousand is left to PostgreSQL by lower().
# Returns queries that read it, by name.  Each has one row, with a column "answer".
sub create_visits
{
	my ($node, $table, $rows, $database) = @_;

	# CREATE TABLE AS may leave empty pages, which are never resident.
	$node->safe_psql(
		$database // 'postgres', qq{
		CREATE TABLE $table (id int, bytes int, host text, path text);
		INSERT INTO $table
		SELECT id, id % 1000, CASE WHEN id % 1000 = 0 THEN 'İ' ELSE 'H' END || id % 211, repeat(md5(id::text), 2)
		FROM generate_series(1, $rows) id;
		VACUUM ANALYZE $table});

	my %rows = (
		groups => "SELECT lower(host), count(*), sum(bytes), max(id), count(DISTINCT path) FROM $table GROUP BY 1",
		total => "SELECT count(*), sum(bytes), sum(length(lower(host) || path)) FROM $table",
		rows => "SELECT id, lower(host), path FROM $table WHERE bytes % 50 = 0",
		top => "SELECT id, host FROM $table WHERE bytes > 10 ORDER BY bytes DESC, id LIMIT 5");
	return map { $_ => "WITH q AS MATERIALIZED ($rows{$_}) SELECT md5(array_agg(q ORDER BY q)::text) AS answer FROM q" } keys %rows;
}

# PostgreSQL's own answer.
sub expected
{
	my ($node, $sql) = @_;

	return $node->query("SET gpucol.enable_scan = off; SET gpucol.device = cpu; $sql");
}

sub never_restarted
{
	my ($node) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return unlike(
		slurp_file($node->logfile),
		qr/terminating any other active server processes|WARNING/,
		'the server never restarted, or warned of a leak');
}

1;
