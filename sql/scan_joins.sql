-- Joins that only filter a table are applied to its pages.
\set ECHO none
\i test/compare_plans.sql
\set ECHO all

CREATE TABLE visits AS
    SELECT i AS id, nullif('c' || i % 40, 'c0') AS country, (i % 300)::smallint AS shop,
           CASE WHEN i % 1000 = 7 THEN 'İ' ELSE 'E' END COLLATE "C.utf8" AS letter
    FROM generate_series(1, 20000) i;
CREATE TABLE shops (id bigint PRIMARY KEY, region int);
INSERT INTO shops SELECT i, i % 7 FROM generate_series(1, 200) i;
ANALYZE visits, shops;

-- A chart's top series, a unique key of another width, and IN with repeats and NULL.
SELECT pg_temp.verify($$SELECT country, sum(id) FROM visits JOIN (SELECT country AS c, sum(id) AS m FROM visits GROUP BY 1 ORDER BY m DESC LIMIT 4) top ON country = c GROUP BY 1$$);
SELECT pg_temp.verify($$SELECT count(*), sum(v.id) FROM visits v JOIN shops s ON s.id = shop WHERE region = 3$$);
SELECT pg_temp.verify($$SELECT count(*) FROM visits WHERE shop IN (SELECT nullif(region, 2) FROM shops OFFSET 0)$$);
SELECT pg_temp.verify($$SELECT count(*) FROM visits WHERE shop + 1 IN (SELECT id FROM shops WHERE region + 0 = 99)$$);

-- Rows left to PostgreSQL go through the join itself, and some have no match.
SELECT pg_temp.verify($$SELECT count(*) FROM visits v JOIN shops s ON s.id = shop WHERE lower(letter) <> 'x'$$);

-- Both see the same inner rows, though each run of this subquery would give others.
CREATE SEQUENCE draws;
SELECT count(*) FROM visits WHERE lower(letter) <> 'x'
    AND shop IN (SELECT 6 + nextval('draws') FROM shops WHERE id = 1);
SELECT currval('draws');

-- The list is made again when a parameter of the inner side changes.
SELECT pg_temp.verify($$SELECT r, (SELECT count(*) FROM visits v JOIN shops s ON s.id = shop WHERE region = r AND lower(letter) <> 'x') FROM generate_series(0, 3) r$$);

-- These repeat rows, or use the other side.
SELECT pg_temp.verify($$SELECT count(*) FROM visits JOIN shops ON region = shop$$);
SELECT pg_temp.verify($$SELECT sum(region) FROM visits JOIN shops s ON s.id = shop$$);
SELECT pg_temp.verify($$SELECT count(*) FROM visits v JOIN shops s ON s.id = shop AND v.id > region * 1000$$);

DROP TABLE visits, shops;
DROP SEQUENCE draws;
