-- lower, upper and ILIKE beyond ASCII, by the C library's rules.
\set ECHO none
\i test/compare_plans.sql
\i test/letters.sql
\set ECHO all

SELECT pg_temp.verify_cases('C');
SELECT pg_temp.verify_cases('C.utf8');
SELECT pg_temp.verify($$SELECT word FROM everyday WHERE word COLLATE "C.utf8" ILIKE ANY ('{%MÜLL%,привет,łÓ_Ź}')$$);

-- A letter that becomes ASCII, which is shorter, is left to PostgreSQL.
SELECT pg_temp.verify($$SELECT word FROM letters WHERE word IN ('I', 'İ', 'Í') AND lower(word COLLATE "C.utf8") = 'i'$$);
