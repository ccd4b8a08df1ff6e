-- Shared by the tests of lower() and upper(): every character up to the emoji, the first ones also beside those that can change them.

CREATE TEMP TABLE letters AS
SELECT row_number() OVER () AS id, word
FROM (SELECT format(place, chr(code))
      FROM generate_series(1, 2047) code, unnest(ARRAY['%s', 'A%s', '%sa', 'Α%sΑ', 'I%s', 'i%s', 'ά%s', E'%s\u0301', '%sι']) place
      UNION ALL
      SELECT string_agg('I' || chr(code), '' ORDER BY code)
      FROM generate_series(2048, 131071) code WHERE code NOT BETWEEN 55296 AND 57343 GROUP BY code / 16
      UNION ALL
      SELECT repeat('Éa東Ж', times) FROM generate_series(100, 200) times) words (word);

CREATE TEMP TABLE everyday AS
SELECT unnest('{Müller,ÅSA ØRSTED,Łódź,Привет,東京 Tower,서울,“€5 🙂”}'::text[]) AS word;

-- verify() raises if the answers differ.
CREATE FUNCTION pg_temp.verify_cases(collation_name text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT substring(pg_temp.verify(format('SELECT sum(gpucol.hash(id, %s(word COLLATE %I))) FROM letters', change, collation_name))
                     FROM 'groups from pages')
    FROM unnest('{lower,upper}'::text[]) change
    UNION ALL
    SELECT pg_temp.verify(format('SELECT lower(word COLLATE %1$I), upper(word COLLATE %1$I) FROM everyday', collation_name)) $$;
