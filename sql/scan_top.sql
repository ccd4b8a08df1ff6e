-- Top-N by several sort keys.
\set ECHO none
\i test/compare_plans.sql
\set ECHO all

-- The least and the greatest bigint share their ranks with NULL, and long strings with one another.
SELECT setseed(0.25);
CREATE TEMP TABLE entries AS
SELECT id, (random() * 3)::int AS few, (random() * 400)::int AS many,
       (ARRAY[NULL, -9223372036854775808, 9223372036854775807, 0, 1]::bigint[])[1 + (random() * 4)::int] AS extreme,
       (ARRAY['0', '-0', 'NaN', '1'])[1 + (random() * 3)::int]::float8 AS zero,
       ('same first bytes ' || (random() * 3)::int) COLLATE "C" AS label, (random() * 3)::int::text::char(2) AS padded
FROM generate_series(1, 3000) id;

-- verify() raises if the rows differ.  Only the sort keys are selected, so it does not matter which tied rows come.
SELECT pg_temp.verify(format($$SELECT replace(top::text, '-0', '0')
                               FROM (SELECT %s, %s FROM entries WHERE %s ORDER BY 1 %s, 2 %s %s) top$$,
                             first, second, filter, first_way, second_way, bound)) ~ 'scan.*top' AS taken, count(*)
FROM unnest('{few,extreme,zero,label}'::text[]) first, unnest('{many,extreme,padded}'::text[]) second,
     unnest('{ASC,DESC}'::text[]) first_way, unnest('{DESC NULLS LAST,NULLS FIRST}'::text[]) second_way,
     (VALUES ('true', 'LIMIT 7'), ('id % 65 = 0', 'LIMIT 3'), ('true', 'FETCH FIRST 200 ROWS WITH TIES')) v (filter, bound)
GROUP BY 1;

SELECT pg_temp.verify($$SELECT id FROM entries ORDER BY few, zero DESC, many, id DESC LIMIT 3$$);
SELECT pg_temp.verify($$SELECT id FROM entries ORDER BY few, extreme, id DESC LIMIT 3$$);
SELECT pg_temp.verify($$SELECT many, count(*) FROM entries GROUP BY 1 ORDER BY max(few), 2 DESC, 1 LIMIT 3$$);
SELECT pg_temp.verify($$SELECT id FROM entries ORDER BY few, 1 / (id - 2999), id LIMIT 3$$);

-- Few rows reach the Sort, however many tie on the first key, or on all.
CREATE FUNCTION pg_temp.rows_sorted(query text) RETURNS numeric LANGUAGE sql AS $$
    SELECT substring(pg_temp.plan_of(query, 'ANALYZE, COSTS OFF, TIMING OFF') FROM 'GpucolScan.*?rows=(\d+) ')::numeric $$;
SELECT pg_temp.rows_sorted($$SELECT id FROM entries ORDER BY few, id DESC LIMIT 5$$) BETWEEN 5 AND 30;
SELECT pg_temp.rows_sorted($$SELECT id FROM entries ORDER BY few LIMIT 5$$) BETWEEN 5 AND 30;
