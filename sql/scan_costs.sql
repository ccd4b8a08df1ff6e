-- What the default settings take, and what they leave because PostgreSQL would be faster.
\set ECHO none
\i test/compare_plans.sql
\set ECHO all

CREATE TEMP TABLE orders AS
SELECT i AS id, CASE WHEN i % 5 = 0 THEN 404 ELSE 200 END AS status, 'https://h' || i % 90 || '.example/' || i AS url,
       (i / 7.0)::numeric(18, 2) AS price, (i / 7.0)::numeric(18, 8) AS rate, nullif(i, i - i % 2) AS sparse
FROM generate_series(1, 20000) i;
ANALYZE orders;
SET gpucol.device = auto;
CREATE FUNCTION pg_temp.taken(query text) RETURNS boolean
    LANGUAGE sql AS $$ SELECT pg_temp.plan_of(query) LIKE '%GpucolScan%' $$;

SELECT pg_temp.taken($$SELECT gpucol.parse_uri(url, 'HOST'), count(*) FROM orders GROUP BY 1 ORDER BY 1$$);
SELECT pg_temp.taken($$SELECT count(*) FROM orders WHERE url LIKE '%h7.%'$$);
SELECT pg_temp.taken($$SELECT status, max(price), sum(rate) FROM orders GROUP BY 1$$);
SELECT pg_temp.taken($$SELECT id FROM orders ORDER BY price LIMIT 5$$);
SELECT pg_temp.taken($$SELECT * FROM orders ORDER BY status, price LIMIT 5$$);

-- Values that the accumulators cannot hold.
SELECT pg_temp.taken($$SELECT status, max(rate) FROM orders GROUP BY 1$$);
SELECT pg_temp.taken($$SELECT status, min(price / 3) FROM orders GROUP BY 1$$);

-- A top-N that would drop few rows.
SELECT pg_temp.taken($$SELECT * FROM orders ORDER BY status FETCH FIRST 5 ROWS WITH TIES$$);
SELECT pg_temp.taken($$SELECT * FROM orders ORDER BY sparse DESC LIMIT 5$$);
SELECT pg_temp.taken($$SELECT * FROM orders ORDER BY price LIMIT 9000$$);

-- Copying wide rows pays only if PostgreSQL would have to read through them.
CREATE TEMP TABLE essays AS SELECT i AS id, repeat(md5(i::text), 40) AS body FROM generate_series(1, 5000) i;
ANALYZE essays;
SELECT pg_temp.taken($$SELECT count(*) FROM essays WHERE body LIKE '%abc%'$$);
SELECT pg_temp.taken($$SELECT count(*) FROM essays$$);

-- Returning every row pays only if the kernels are spared costly calls.
SELECT pg_temp.taken($$SELECT gpucol.redact_uri(url) FROM orders$$);
SELECT pg_temp.taken($$SELECT id + 1 FROM orders$$);
SELECT pg_temp.taken($$SELECT id + 1, body FROM essays$$);

-- PostgreSQL's slowest functions count for the rows that reach them, and by the length of their strings.
CREATE TEMP TABLE notes AS
SELECT timestamptz '2026-01-01' + id * interval '1 minute' AS at, 'DE' AS country, repeat(md5(url), 3) AS note FROM orders;
ANALYZE notes;
SELECT pg_temp.taken($$SELECT date_trunc('day', at) FROM notes$$);
SELECT pg_temp.taken($$SELECT at, left(note, 9) FROM notes$$);
SELECT pg_temp.taken($$SELECT at, left(country, 9) FROM notes$$);
CREATE TEMP TABLE few AS SELECT * FROM orders LIMIT 1000;
ANALYZE few;
SELECT pg_temp.taken($$SELECT count(*) FROM few WHERE url ~ 'h7[.]'$$);
SELECT pg_temp.taken($$SELECT substring(url FROM 'h([0-9]+)'), count(*) FROM few GROUP BY 1$$);
SELECT pg_temp.taken($$SELECT count(*) FROM few WHERE url LIKE '%h7.%'$$);
SELECT pg_temp.taken($$SELECT count(*) FROM few WHERE id < 7 AND url ~ 'h7[.]'$$);
SELECT pg_temp.taken($$SELECT url ~ 'h7[.]' FROM few WHERE id = 7$$);

-- So do whole rows, and the sorting for DISTINCT.
SELECT pg_temp.taken($$SELECT gpucol.checksum(few) FROM few$$);
SELECT pg_temp.taken($$SELECT count(DISTINCT url) FROM few$$);
SELECT pg_temp.taken($$SELECT count(url) FROM few$$);

-- Sets are merged slowly when PostgreSQL's part of a key joins many of the device's groups.
SELECT pg_temp.taken($$SELECT to_char(date_trunc('day', at), 'YYYY-MM-DD'), count(DISTINCT country) FROM notes GROUP BY 1$$);
SELECT pg_temp.plan_of($$SELECT to_char(at, 'YYYY-MM-DD'), count(DISTINCT country) FROM notes GROUP BY 1$$) LIKE '%Input: pages%';

-- A LIMIT that is met at once.
SELECT pg_temp.taken($$SELECT * FROM orders WHERE status = 200 LIMIT 5$$);

-- A quicker scan of one side is not worth the other side's parallel workers, unless an index spares reading that.
CREATE TABLE visits AS SELECT i % 50000 AS buyer, repeat('x', 400) AS path FROM generate_series(1, 150000) i;
CREATE TABLE buyers AS SELECT i AS id, i % 2 AS kind FROM generate_series(1, 60000) i;
ANALYZE visits, buyers;
\set joined 'SELECT kind, count(path) FROM visits JOIN buyers ON buyer = id WHERE id < 9 GROUP BY 1'
SELECT pg_temp.taken(:'joined');
SET max_parallel_workers_per_gather = 0;
SELECT pg_temp.taken(:'joined');
RESET max_parallel_workers_per_gather;
CREATE INDEX ON visits (buyer);
SELECT pg_temp.taken(:'joined');
DROP TABLE visits, buyers;
