# A test server with gpucol, whose service has the real GPU if there is one and
# an emulated GPU if not.

package GpucolNode;

use strict;
use warnings;

use parent 'PostgreSQL::Test::Cluster';

# Start a server and create the extension.  The rest are lines of postgresql.conf.
sub launch
{
	my ($class, $name, @settings) = @_;
	my $node = bless PostgreSQL::Test::Cluster->new($name), $class;
	my $emulate = $ENV{GPUCOL_TEST_GPU} ? 'off' : 'on';

	$node->init(allows_streaming => 1);

	# VACUUM leaves a page that the background writer has pinned out of the visibility map.
	$node->append_conf('postgresql.conf',
		join "\n", "gpucol.emulate_gpu = $emulate",
		'gpucol.device = gpu', 'shared_buffers = 16MB', 'max_connections = 30',
		'autovacuum = off', 'bgwriter_lru_maxpages = 0', 'log_statement = none', @settings);
	$node->start;
	$node->query('CREATE EXTENSION gpucol');
	return $node;
}

# Start a hot standby of this server.
sub launch_standby
{
	my ($self, $name) = @_;
	my $standby = bless PostgreSQL::Test::Cluster->new($name), ref $self;

	$self->backup($name);
	$standby->init_from_backup($self, $name, has_streaming => 1);
	$standby->start;
	return $standby;
}

sub query
{
	my ($self, $sql) = @_;

	return $self->safe_psql('postgres', $sql);
}

# Run SQL that should fail, and return its messages with their SQLSTATEs.
sub error_of
{
	my ($self, $sql) = @_;
	my (undef, undef, $stderr) = $self->psql('postgres', "\\set VERBOSITY verbose\n$sql");

	return $stderr;
}

# A connection that stays open, and outlives errors.
sub session
{
	my ($self) = @_;
	my $session = $self->background_psql('postgres', on_error_stop => 0);

	$session->set_query_timer_restart;
	return $session;
}

# Run a query of one value in all of the sessions together, and return the values.
sub query_at_once
{
	my ($sql, @sessions) = @_;

	$_->query_until(qr/begun/, "\\echo begun\nSELECT ($sql) AS answer \\gset\n") for @sessions;
	return map { scalar $_->query_safe('\echo :answer') } @sessions;
}

sub becomes_true
{
	my ($self, $sql) = @_;

	return $self->poll_query_until('postgres', $sql);
}

# Change server-wide settings, and return once new connections have them.
sub reconfigure
{
	my ($self, @settings) = @_;
	my $loaded = $self->query('SELECT pg_conf_load_time()');

	$self->append_conf('postgresql.conf', join "\n", @settings);
	$self->reload;
	$self->becomes_true("SELECT pg_conf_load_time() > '$loaded'") or die 'the server did not reload';
	return;
}

sub counter
{
	my ($self, $name) = @_;

	return $self->query("SELECT $name FROM gpucol.stats");
}

# Run SQL, and return its output and how much it added to a column of gpucol.stats.
sub query_counting
{
	my ($self, $name, $sql) = @_;
	my $before = $self->counter($name);
	my $output = $self->query($sql);

	return [ $output, $self->counter($name) - $before ];
}

# The process IDs of the running services, without starting one.
sub services
{
	my ($self) = @_;

	return $self->query("SELECT pid FROM pg_stat_activity WHERE backend_type LIKE 'gpucol%'");
}

sub service_exits
{
	my ($self, $pid) = @_;

	return $self->becomes_true("SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $pid)");
}

# Terminate the service, if one runs, and wait until it is gone.
sub stop_service
{
	my ($self) = @_;

	$self->query(q{SELECT pg_terminate_backend(pid, 180000) FROM pg_stat_activity WHERE backend_type = 'gpucol service'});
	return;
}

# Whether the service comes to hold no job, device memory or staging chunk.
sub service_empties
{
	my ($self) = @_;

	return $self->becomes_true('SELECT (jobs, memory_used, staging_used) = (0, 0, 0) FROM gpucol.devices');
}

# Make a table "words" of that many rows.  Returns a query that takes them all
# through a job, and its answer as the scalar function computes it.
sub create_words
{
	my ($self, $rows) = @_;

	$self->query("CREATE TABLE words AS SELECT id, repeat(md5(id::text), 3) AS word FROM generate_series(1, $rows) id");
	return (
		"SELECT sum(hash::numeric * (source).id) FROM gpucol.hash_rows(NULL::words, 'word')",
		$self->query('SET gpucol.enable_scan = off; SELECT sum(gpucol.hash(word)::numeric * id) FROM words'));
}

1;
