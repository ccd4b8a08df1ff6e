-- Dates and timestamps give PostgreSQL's values and errors, in real time zones.
\set ECHO none
\i test/compare_expressions.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

\set truncations 'microseconds milliseconds second minute hour day week month quarter year decade century millennium'
\set day_fields 'day week month quarter year decade century millennium dow isodow doy isoyear epoch'

-- The calendar, from end to end
SELECT setseed(0.5);
CREATE TABLE times AS
SELECT (row_number() OVER ())::int AS id, ordinary, t, t::date AS d
FROM (SELECT true, timestamp '2000-01-01' + (random() - 0.5) * interval '1400000 days' FROM generate_series(1, 300)
      UNION ALL SELECT true, make_timestamp(y, 12, 28, 23, 59, 59.999999) + i * interval '1 day'
                FROM unnest('{-1001,-101,-11,-2,-1,1,1900,1999,2000,2020,2026}'::int[]) y, generate_series(0, 8) i
      UNION ALL SELECT true, unnest('{2024-01-31,2024-02-29,2100-02-28,1969-12-31 23:59:59.5,200000-01-01,NULL}'::timestamp[])
      UNION ALL SELECT false, unnest('{4714-11-24 BC,294276-12-31 23:59:59,infinity,-infinity}'::timestamp[])) v(ordinary, t);
SELECT pg_temp.compare('times', VARIADIC pg_temp.each('date_trunc(%L, t)', :'truncations' || ' HOURS'));
SELECT pg_temp.compare('times', VARIADIC pg_temp.each('%s(%L, t)', 'pg_catalog.extract date_part',
    :'day_fields' || ' microseconds milliseconds second minute hour'));
SELECT pg_temp.compare('times', VARIADIC pg_temp.each('extract(%s FROM d)', :'day_fields'));
SELECT pg_temp.compare('times', VARIADIC pg_temp.each('t %s interval %L', '+ -', '1mon P13M-3D 1day 90min 100years'));
SELECT pg_temp.compare('times', 't::date', 'd::timestamp', 'd + 45', 'd - id', 'id + d', $$d - date '2026-01-01'$$,
    $$d + interval '1 mon 1 hour'$$, $$interval '1 day' + t$$, 'd < t', 't = d', $$date_part('epoch', d)$$,
    $$date_trunc('month', d)$$, $$d IN ('2024-02-29', 'infinity')$$, 'to_timestamp(id * 1e7 / 3::float8)',
    $$date_bin('15 min', t, '2001-01-01 00:02')$$, $$date_bin('7 days', t, '9000-01-01')$$, $$date_bin('1 hour', t, d::timestamp)$$);

-- Infinity stays on the device wherever the result can hold it.
SELECT expr, pg_temp.fallbacks('times', expr, $$t IN ('infinity', '-infinity')$$)
FROM unnest(ARRAY['t::date', 'd + 1', $$date_trunc('day', t)$$, $$date_part('year', t)$$, 'extract(day FROM t)', 'extract(year FROM t)']) expr;

-- Around clock changes: at midnight, of half an hour, of a whole day, and from local mean time
CREATE TABLE changes AS
SELECT (row_number() OVER ())::int AS id, ordinary, ts, ts AT TIME ZONE 'UTC' AS t, ts::date AS d
FROM (SELECT true, day + i * interval '30 min' - i % 2 * interval '1 us'
      FROM unnest('{2026-03-08,2026-11-01,2026-04-05,2026-10-04,2018-11-04,2018-02-18,2011-12-30,1883-11-18,2150-03-08}'::timestamptz[]) day,
           generate_series(-26, 36) i
      UNION ALL SELECT true, timestamptz '1990-01-01' + (random() - 0.5) * interval '130000 days' FROM generate_series(1, 200)
      UNION ALL SELECT false, timestamptz '2201-04-01' + i * interval '3 days' FROM generate_series(-50, 50) i
      UNION ALL SELECT false, unnest('{0044-03-15 BC,1799-12-31,1800-01-01,9999-12-31,infinity,-infinity}'::timestamptz[])) v(ordinary, ts);

CREATE FUNCTION pg_temp.compare_in(zone text) RETURNS SETOF text LANGUAGE sql SET timezone = 'UTC' AS $$
    SELECT set_config('timezone', zone, true);
    SELECT pg_temp.compare('changes', VARIADIC
        pg_temp.each('date_trunc(%L, ts)', 'minute hour day week month year') ||
        pg_temp.each('extract(%s FROM ts)', 'second minute hour dow epoch timezone timezone_hour timezone_minute') ||
        pg_temp.each('ts + interval %L', '1day -1day 24hours P1M-29DT1H') ||
        ARRAY['ts::date', 'ts::timestamp', 't::timestamptz', 'd::timestamptz', 't < ts', 'ts >= d',
              'ts >= date ''2026-03-08''', 'ts < timestamp ''2026-11-01 01:30''', 'ts < now() - interval ''900 years''',
              'ts = ANY (''{2026-03-08,2018-11-04}''::date[])', 'date_bin(''1 day'', ts, ''2000-01-01'')']);
$$;
SELECT zone, pg_temp.compare_in(zone)
FROM unnest(ARRAY['UTC', 'America/New_York', 'America/Sao_Paulo', 'Australia/Lord_Howe', 'Pacific/Apia', 'Asia/Kolkata',
                  'Europe/Dublin', '<-0330>3:30', 'AAA5BBB,M3.2.0,M11.1.0']) zone;

-- More zones than are cached, and abbreviations
\set zones 'America/New_York asia/kathmandu Africa/Casablanca America/Havana Antarctica/Troll Europe/Moscow Asia/Tehran Europe/London America/St_Johns PST CEST UTC+3'
SELECT pg_temp.compare('changes', VARIADIC pg_temp.each('%s AT TIME ZONE %L', 'ts t', :'zones'));
SELECT pg_temp.compare('changes', VARIADIC pg_temp.each('date_trunc(''day'', ts, %L)', :'zones'));

-- Multiples of an interval: halves of a microsecond, and products that overflow or are no number
SET timezone = 'America/New_York';
SELECT pg_temp.compare('changes', VARIADIC
    pg_temp.each('%s + interval ''5 min'' * floor(extract(minute FROM ts) / 5)', 'ts t d') ||
    pg_temp.each('ts %s (id - 99) / 2.0 * interval %L', '+ -', '1us -25hours 0.333333s 0s'));
SELECT pg_temp.compare('(SELECT * FROM changes WHERE id < 9) c', VARIADIC
    pg_temp.each('ts %s (id * %L::float8) * interval ''1 us''', '+ -', 'NaN 1e300 1e-320 9223372036854775808 -9223372036854775808 1e18') ||
    pg_temp.each('timestamptz ''infinity'' %s (id * %L::float8) * interval ''1 us''', '+ -', '1 9223372036854775808') ||
    $$ts + nullif(id, 3) * interval '1 s'$$::text);
RESET timezone;

-- Values that only an execution shows
SELECT pg_temp.compare('(SELECT * FROM changes WHERE id < 9) c', $$ts AT TIME ZONE pg_temp.later('Asia/Tokyo')$$,
    $$ts AT TIME ZONE pg_temp.later('Nowhere')$$, $$date_trunc(pg_temp.later('dow'), ts)$$, 'date_trunc(pg_temp.later(NULL), ts)',
    $$ts - pg_temp.later(interval '1 day')$$, $$date_bin(pg_temp.later(interval '0'), ts, ts)$$, $$ts + interval '300000 years'$$);

CALL pg_temp.show_refusals('changes',
    'ts - t', 'extract(julian FROM ts)', 'extract(hour FROM d)', 'extract(timezone FROM t)', $$ts AT TIME ZONE 'MSK'$$,
    $$ts AT TIME ZONE 'Nowhere'$$, $$date_bin('1 month', ts, ts)$$, $$ts + id * interval '1 day'$$);

DROP TABLE times, changes;
