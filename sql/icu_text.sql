-- Functions of text under ICU's collations.
\set ECHO none
\i test/compare_expressions.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

-- Beyond the collation "C", case is known for most letters, and order not at all.
CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CALL pg_temp.make_pairs('text', 'text', '{"",TITLE,title,"@AZ[`az{"}', '{É,İ,ß,K}');
SELECT pg_temp.compare('pairs', VARIADIC pg_temp.each('%2$s(a COLLATE %1$s)', '"default" "en-x-icu" "lt-x-icu"', 'lower upper'));
SELECT pg_temp.compare('pairs', VARIADIC pg_temp.each('a COLLATE %s ILIKE %L', '"default" "en-x-icu"', 'tI% k K é'));
SELECT pg_temp.compare('pairs', 'a = b COLLATE "tr-x-icu"');
CALL pg_temp.show_refusals('pairs',
    'lower(a COLLATE "tr-x-icu")', $$a COLLATE "az-x-icu" ILIKE 'i'$$, 'a < b COLLATE "en-x-icu"',
    'a = b COLLATE ignoring_case', $$a COLLATE ignoring_case IN ('a', 'b')$$, 'a LIKE b', $$a LIKE 'a\'$$);

DROP TABLE pairs;
DROP COLLATION ignoring_case;
