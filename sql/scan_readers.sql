-- Parallel workers share a scan: on the GPU they copy pages, and on the CPU they run the program too.
\set ECHO none
\i test/compare_plans.sql
\set ECHO all

CREATE TABLE visits AS
SELECT i AS id, nullif(i % 7, 0) AS day, 'https://h' || i % 900 || '.example/' || CASE WHEN i % 1000 = 0 THEN 'İ' ELSE 'e' END AS url,
       (i % 5 - 2)::int8 << 61 AS large, i / 4::float8 AS seconds, (i % 100 - 70) * 0.125 AS price
FROM generate_series(1, 60000) i;
SET gpucol.force_readers = 2;
SET gpucol.batch_size = '32kB';
SELECT readers_launched AS before FROM gpucol.stats \gset

SELECT pg_temp.verify($$SELECT count(*), sum(large), avg(price), min(price), sum(seconds), gpucol.checksum(visits) FROM visits$$);
SELECT pg_temp.verify($$SELECT count(*), sum(large), min(price) FROM visits WHERE id < 0$$);
SELECT pg_temp.verify($$SELECT gpucol.parse_uri(url, 'HOST'), day, sum(large), max(id), bool_and(id > 9) FROM visits GROUP BY 1, 2$$);
SELECT pg_temp.verify($$SELECT id % 999, sum(id) FROM visits GROUP BY 1 ORDER BY 2 DESC LIMIT 2$$);
SELECT pg_temp.verify($$SELECT day, count(DISTINCT url), percentile_cont(0.3) WITHIN GROUP (ORDER BY seconds - 9000) FROM visits GROUP BY 1$$);
SELECT pg_temp.verify($$SELECT count(DISTINCT id / 3), max(url) FROM visits$$);
SELECT pg_temp.verify($$SELECT id, url FROM visits WHERE url LIKE '%h77.%'$$);
SELECT pg_temp.verify($$SELECT id FROM visits ORDER BY seconds DESC LIMIT 3$$);
SELECT pg_temp.verify($$SELECT DISTINCT gpucol.pseudonym(url, 'sixteen bytes or more') FROM visits$$);

-- Rows that a helper leaves to PostgreSQL, and their errors.
SELECT pg_temp.verify($$SELECT lower(url COLLATE "C.utf8"), count(*) FROM visits GROUP BY 1$$);
SELECT pg_temp.verify($$SELECT sum(1 / (id - 59000)) FROM visits$$);

-- Groups that outgrow the memory of each process.
SET gpucol.group_memory = '64kB';
SELECT pg_temp.verify($$SELECT id % 20000, count(*), sum(large) FROM visits GROUP BY 1$$);
SELECT pg_temp.verify($$SELECT day, count(DISTINCT id / 2) FROM visits GROUP BY 1$$);

SELECT readers_launched - :before >= 13 FROM gpucol.stats;
DROP TABLE visits;
