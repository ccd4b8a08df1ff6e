# Whatever happens to a table, a query over its resident columns gets what its
# snapshot sees, and reads again only the pages that changed.

use strict;
use warnings;

use GpucolNode;
use Resident qw(loads reads settings);
use Test::More;

use constant PAGE_ROWS => 40;

my $node = GpucolNode->launch('primary', settings());
my ($reader, $writer) = ($node->session, $node->session);
my $totals = 'SELECT count(*), sum(amount), sum(gpucol.hash(id, note)) FROM ledger';

sub insert
{
	my ($first, $final, $amount) = @_;

	return "INSERT INTO ledger SELECT i, $amount, rpad(md5(i::text), 164, 'x') FROM generate_series($first, $final) i";
}

sub streams
{
	my ($sql, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$writer->query_safe($sql);
	is(reads($reader, $totals, $rows ? 'mixed' : 'resident', $name)->{streamed}, $rows, "$name: $rows rows are streamed");
	return;
}

$writer->query_safe('CREATE TABLE ledger (id int, amount int, note varchar(200)); ' . insert(1, 5000, 'i % 100'));
is($node->query(q{SELECT count(*) FROM ledger WHERE ctid < '(1,0)'}), PAGE_ROWS, 'the pages have as many rows as this test counts on');
reads($reader, $totals, 'streamed', "never vacuumed, run $_") for 1, 2;
$writer->query_safe('VACUUM ledger');
loads($reader, $totals, 'streamed', 'vacuumed');
reads($writer, $totals, 'resident', 'another connection');

streams(insert(5001, 5120, 7), 120, 'appended rows');
streams('VACUUM ledger', 120, 'appended and vacuumed');
streams('DELETE FROM ledger WHERE id IN (10, 2010)', 2 * PAGE_ROWS - 2, 'deleted rows');
streams('VACUUM ledger', 2 * PAGE_ROWS - 2, 'deleted and vacuumed');
streams('SELECT FROM ledger WHERE id = 500 FOR UPDATE', 0, 'a locked row');
streams('BEGIN; DELETE FROM ledger WHERE id = 500; ROLLBACK', PAGE_ROWS, 'a change that was rolled back');
streams('VACUUM ledger', PAGE_ROWS, 'rolled back and vacuumed');

# No query sees the page's bit clear, so only LSNs can tell.
streams('UPDATE ledger SET amount = -1000 WHERE id = 11; VACUUM ledger', PAGE_ROWS - 1, 'updated and vacuumed between two queries');
streams('DELETE FROM ledger WHERE id = 12; VACUUM ledger; ' . insert(12, 12, 555) . '; VACUUM ledger', PAGE_ROWS - 1, 'a row replaced');

# Helpers share the check of the LSNs.
my $launched = $node->counter('readers_launched');
$reader->query_safe('SET gpucol.force_readers = 2');
$writer->query_safe('UPDATE ledger SET amount = -2000 WHERE id = 13; VACUUM ledger');
loads($reader, $totals, 'mixed', 'checked by helpers');
is($node->counter('readers_launched') - $launched, 4, 'two for the check, and two for the changed pages');
$reader->query_safe('RESET gpucol.force_readers');

$writer->query_safe('VACUUM FREEZE ledger');
$reader->query_safe($totals);
reads($reader, $totals, 'resident', 'frozen');

my $size = $node->query(q{SELECT pg_relation_size('ledger')});
$writer->query_safe('DELETE FROM ledger WHERE id > 4000; VACUUM ledger');
cmp_ok($node->query(q{SELECT pg_relation_size('ledger')}), '<', $size, 'VACUUM truncates the file');
streams(insert(4001, 5100, -3) . '; VACUUM ledger', 1100, 'truncated and regrown between two queries');
streams('DELETE FROM ledger WHERE id > 4000; VACUUM ledger', 0, 'truncated');
$writer->query_safe('DELETE FROM ledger; VACUUM ledger; ' . insert(1, 5000, 9) . '; VACUUM ledger');
loads($reader, $totals, 'streamed', 'truncated to nothing, its map included, and regrown');

for my $rewrite (
	'DELETE FROM ledger WHERE id % 9 = 0; VACUUM FULL ledger',
	'TRUNCATE ledger; ' . insert(1, 5000, 'i % 7'),
	'ALTER TABLE ledger ALTER amount TYPE bigint USING amount * 10000000000',
	'ALTER TABLE ledger ALTER note TYPE text',
	'ALTER TABLE ledger DROP amount, ADD amount smallint DEFAULT 3',
	'ALTER TABLE ledger RENAME id TO old_id; ALTER TABLE ledger ADD id bigint DEFAULT 1; ALTER TABLE ledger DROP old_id',
	'DROP TABLE ledger; CREATE TABLE ledger (id int, amount int, note text); ' . insert(1, 5000, 2))
{
	$writer->query_safe("$rewrite; VACUUM ledger");
	loads($reader, $totals, 'streamed', $rewrite =~ s/ INSERT.*//r);
}

$writer->query_safe('BEGIN; TRUNCATE ledger; ' . insert(1, 100, 4));
reads($writer, $totals, 'streamed', 'a TRUNCATE of its own');
$writer->query_safe('ROLLBACK');
reads($reader, $totals, 'resident', 'a TRUNCATE that was rolled back');

$writer->query_safe('BEGIN; UPDATE ledger SET amount = 99 WHERE id % 1000 = 0; DELETE FROM ledger WHERE id = 7; ' . insert(6000, 6010, 1));
reads($writer, $totals, 'mixed', 'own uncommitted writes');
reads($reader, $totals, 'mixed', "another's uncommitted writes");
$writer->query_safe('SAVEPOINT mistake; DELETE FROM ledger WHERE id < 1000; ROLLBACK TO mistake');
reads($writer, $totals, 'mixed', 'own writes, partly rolled back');
$writer->query_safe('COMMIT; VACUUM ledger');
loads($reader, $totals, 'mixed', 'once committed');

my $old = reads($reader, $totals, 'resident', 'before an old snapshot')->{answer};
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$writer->query_safe('UPDATE ledger SET amount = 50 WHERE id % 700 = 0; ' . insert(7000, 7200, 1) . '; VACUUM ledger');
isnt(reads($writer, $totals, 'mixed', 'a new snapshot beside an old one')->{answer}, $old, 'the new one sees the change');
is(reads($reader, $totals, 'mixed', 'an old snapshot')->{answer}, $old, 'the old one does not');
$reader->query_safe('COMMIT; VACUUM ledger');
loads($reader, $totals, 'mixed', 'once the old snapshot is gone');

$reader->query_safe("SET plan_cache_mode = force_generic_plan; PREPARE totals AS $totals; EXECUTE totals");
$writer->query_safe('UPDATE ledger SET amount = 1234 WHERE id = 100');
is($reader->query_safe('EXECUTE totals'), $node->query("SET gpucol.enable_scan = off; $totals"), 'a prepared statement checks at each execution');

$writer->query_safe('CREATE MATERIALIZED VIEW summary AS SELECT id, amount FROM ledger; CREATE UNIQUE INDEX ON summary (id); VACUUM summary');
loads($reader, 'SELECT sum(amount) FROM summary', 'streamed', 'a materialized view');
for my $refresh ([ 'CONCURRENTLY', 'mixed' ], [ '', 'streamed' ])
{
	$writer->query_safe("UPDATE ledger SET amount = amount + 1 WHERE id = 1; REFRESH MATERIALIZED VIEW $refresh->[0] summary; VACUUM summary");
	loads($reader, 'SELECT sum(amount) FROM summary', $refresh->[1], "REFRESH $refresh->[0]");
}

$writer->query_safe('VACUUM ledger');
my $standby = $node->launch_standby('standby');
my $remote = $standby->session;

sub replay
{
	my ($sql) = @_;

	$writer->query_safe($sql);
	$node->query('SELECT pg_switch_wal()');
	$node->wait_for_catchup($standby);
	return;
}

loads($remote, $totals, 'streamed', 'a standby');
replay('UPDATE ledger SET amount = -5 WHERE id % 900 = 0');
reads($remote, $totals, 'mixed', 'a standby, after an update');
replay('VACUUM ledger');
loads($remote, $totals, 'mixed', 'a standby, after a vacuum');
replay('CHECKPOINT; UPDATE ledger SET amount = -6 WHERE id % 800 = 0; VACUUM ledger');
loads($remote, $totals, 'mixed', 'a standby, after an update and a vacuum that restores an image of the map');
replay('DELETE FROM ledger WHERE id > 4000; VACUUM ledger; ' . insert(4001, 5100, -3) . '; VACUUM ledger');
loads($remote, $totals, 'mixed', 'a standby, after truncation and regrowth');

$remote->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$old = reads($remote, $totals, 'resident', 'a standby, before an old snapshot')->{answer};
replay('DELETE FROM ledger WHERE id = 1000; ' . insert(8000, 8100, 1));
is(reads($remote, $totals, 'mixed', 'a standby, under an old snapshot')->{answer}, $old, 'which does not see the change');
$remote->query_safe('COMMIT');

replay('VACUUM FULL ledger; VACUUM ledger');
is($standby->query('SELECT count(*) FROM gpucol.resident'), 0, 'a standby lets go of a rewritten table');
$remote->query_safe(q{SELECT gpucol.prewarm('ledger')});
reads($remote, $totals, 'resident', 'a standby, after prewarm');
$standby->promote;
$standby->query('UPDATE ledger SET amount = 77 WHERE id = 2000; VACUUM ledger');
loads($remote, $totals, 'mixed', 'a promoted standby');

$_->quit for $reader, $writer, $remote;
done_testing();
