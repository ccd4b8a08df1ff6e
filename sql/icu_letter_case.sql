-- lower and upper beyond ASCII, by ICU's rules, which in Greek and Lithuanian look at the neighbors.
\set ECHO none
\i test/compare_plans.sql
\i test/letters.sql
\set ECHO all

SELECT pg_temp.verify_cases('en-x-icu');
SELECT pg_temp.verify_cases('el-x-icu');
SELECT pg_temp.verify_cases('hy-x-icu');
SELECT pg_temp.verify_cases('lt-x-icu');
