-- GpucolScan deforms the tuples of heap pages, and sees what the snapshot sees.
\set ECHO none
\i test/compare_plans.sql
\set ECHO all

-- Every alignment follows every other, with NULLs anywhere and types that are only stepped over.
CREATE TEMP TABLE mixed AS
SELECT i AS id, nullif(i % 2 = 0, i % 7 = 0) AS b, nullif(i % 5, 0)::int8 AS big,
       repeat('s', nullif(i % 130, 3)) AS s, nullif(i % 3, 1)::int2 AS small,
       CASE WHEN i % 4 > 0 THEN i * interval '1 s' END AS span, repeat('l', 120 + i % 300) AS long,
       'x'::"char" AS letter, md5(i::text)::uuid AS u, ('n' || i)::name AS name,
       CASE WHEN i % 6 > 0 THEN ARRAY[i::float8] END AS list, nullif(i % 11, 0) / 8.0 AS n,
       '08:00:2b:01:02:03'::macaddr AS mac, i::float4 AS f, date '2020-01-01' + nullif(i % 9, 0) AS d
FROM generate_series(1, 1000) i;
SELECT pg_temp.verify($$SELECT id, b, big, s, small, long, u, n, f, d FROM mixed WHERE id > 0$$);
SELECT pg_temp.verify($$SELECT d, count(s), sum(length(long)), sum(n), max(f) FROM mixed GROUP BY d$$);
SELECT pg_temp.verify($$SELECT * FROM mixed WHERE s IS NULL OR d IS NULL$$);
SELECT pg_temp.verify($$SELECT mixed, ctid, tableoid FROM mixed WHERE small = 2$$);
SELECT pg_temp.verify($$SELECT FROM mixed WHERE b$$);
SELECT pg_temp.verify($$SELECT id FROM mixed WHERE id < 3 AND xmin <> '0'$$);

-- The device returns values with long headers, which this function would notice.
SELECT pg_temp.verify($$SELECT sum(pg_column_size(s)), sum(pg_column_size(n)) FROM mixed WHERE id > 0$$);
SELECT pg_temp.verify($$SELECT sum(pg_column_size(s)) FROM (SELECT s FROM mixed WHERE id > 0 OFFSET 0) s$$);

-- Compressed and external values fall back, but only if they are read.
CREATE TEMP TABLE toasted (id int, packed text, apart text, plain text, after int);
ALTER TABLE toasted ALTER apart SET STORAGE EXTERNAL, ALTER plain SET STORAGE PLAIN;
INSERT INTO toasted
SELECT i, repeat('p', CASE i WHEN 1 THEN 5000 WHEN 2 THEN 900000 ELSE i END),
       repeat('a', CASE WHEN i IN (3, 4, 5) THEN 9000 ELSE i END),
       repeat('x', CASE i WHEN 6 THEN 7000 ELSE i END), -i
FROM generate_series(1, 50) i;
SELECT pg_temp.verify($$SELECT sum(after), sum(length(plain)) FROM toasted$$);
SELECT pg_temp.verify($$SELECT sum(length(packed)) FROM toasted$$);
SELECT pg_temp.verify($$SELECT id, apart FROM toasted WHERE apart LIKE 'aaaa%'$$);
SELECT pg_temp.verify($$SELECT length(packed), count(*) FROM toasted GROUP BY packed$$);
SELECT pg_temp.verify($$SELECT count(DISTINCT apart), length(max(packed)) FROM toasted$$);
SELECT pg_temp.verify($$SELECT sum(length(apart)) FROM toasted WHERE id > 5$$);

-- Dropped columns are stepped over.  Added ones have their default only in older tuples.
CREATE TEMP TABLE altered AS
SELECT i AS id, repeat('g', i) AS gone, i::int8 AS gone_too, i::int2 AS kept FROM generate_series(1, 200) i;
ALTER TABLE altered DROP gone, DROP gone_too, ADD bare int, ADD i int DEFAULT 7,
    ADD t text DEFAULT 'old', ADD n numeric DEFAULT 1.50, ADD u uuid DEFAULT md5('u')::uuid;
ALTER TABLE altered ALTER i SET DEFAULT 8;
INSERT INTO altered VALUES (201, 1, 1, NULL, NULL, NULL, NULL), (202, 2, 2, DEFAULT, 'new', 2, NULL);
SELECT pg_temp.verify($$SELECT * FROM altered WHERE id > 199$$);
SELECT pg_temp.verify($$SELECT bare, i, t, n, count(u), sum(kept) FROM altered GROUP BY 1, 2, 3, 4$$);
ALTER TABLE altered ADD odd numeric DEFAULT 'NaN';
SELECT pg_temp.verify($$SELECT odd, count(*) FROM altered GROUP BY 1$$);

-- More columns than one pass over the tuples reads.
SELECT format('CREATE TEMP TABLE wide AS SELECT %s FROM generate_series(1, 300) i',
              string_agg(format('nullif((i + %s) %% 13, 0)::%s AS c%1$s', c,
                                (ARRAY['int2', 'text', 'int8', 'numeric'])[c % 4 + 1]), ', '))
FROM generate_series(1, 70) c \gset wide_
:wide_format;
SELECT pg_temp.verify($$SELECT * FROM wide WHERE c70 > 1$$);
SELECT pg_temp.verify(format('SELECT c69, %s FROM wide GROUP BY 1', string_agg(format('count(c%s)', c), ', ')))
FROM generate_series(1, 68) c;

-- No pages, and no columns.
CREATE TEMP TABLE nothing ();
SELECT pg_temp.verify($$SELECT count(*) FROM nothing$$);
INSERT INTO nothing SELECT FROM generate_series(1, 700);
SELECT pg_temp.verify($$SELECT count(*) FROM nothing$$);

-- Deleted, updated, aborted and locked rows, before and after their line pointers are pruned.
CREATE TABLE changing (id int PRIMARY KEY, v int) WITH (fillfactor = 50, autovacuum_enabled = off);
INSERT INTO changing SELECT i, 1 FROM generate_series(1, 1000) i;
DELETE FROM changing WHERE id % 10 = 0;
UPDATE changing SET v = 2 WHERE id % 10 = 1;
BEGIN;
UPDATE changing SET v = 100;
INSERT INTO changing VALUES (0, 100);
ROLLBACK;
SELECT pg_temp.verify($$SELECT v, count(*) FROM changing GROUP BY v$$);
VACUUM changing;
SELECT pg_temp.verify($$SELECT v, count(*) FROM changing GROUP BY v$$);
BEGIN;
SELECT id FROM changing WHERE id = 2 FOR UPDATE;
DECLARE before CURSOR FOR SELECT count(*), sum(v) FROM changing;
UPDATE changing SET v = 3 WHERE id <= 5;
SAVEPOINT s;
DELETE FROM changing;
SELECT pg_temp.verify($$SELECT count(*) FROM changing$$);
ROLLBACK TO s;
SELECT pg_temp.verify($$SELECT v, count(*) FROM changing GROUP BY v$$);
FETCH before;
COMMIT;

-- A statement does not see its own rows.
SELECT pg_temp.work_done('INSERT INTO changing SELECT id + 1000, v FROM changing WHERE v > 0');
SELECT count(*) FROM changing;

-- Costly steps after a filter that keeps few rows, or none, run over just those and the rows that fall back.
CREATE TABLE sparse AS
SELECT i AS id, CASE WHEN i % 3 > 0 THEN i / 8.0 END AS n, CASE WHEN i = 1000 THEN numeric 'NaN' ELSE i % 50 END AS lot, 'a/' || i AS path
FROM generate_series(1, 2001) i;
SELECT pg_temp.verify(format(query, lot))
FROM unnest(ARRAY['SELECT id, n / 3, split_part(path, ''/'', 2) FROM sparse WHERE lot > %s AND id / 7.0 > 270',
                  'SELECT path || ''!'' FROM sparse WHERE lot > %s ORDER BY n / 3 DESC NULLS LAST LIMIT 2',
                  'SELECT left(path, 3) < ''a/5'' COLLATE "C", count(n), sum(round(n / 3)) FROM sparse WHERE lot > %s GROUP BY 1']) query,
     unnest('{48, 49}'::int[]) lot;
DROP TABLE sparse;

-- A page to a batch.
SET gpucol.batch_size = '8kB';
SELECT pg_temp.verify($$SELECT id, s, long FROM mixed WHERE big > 1$$);
DROP TABLE changing;
