"""One cell's settings must not reach the next.  Run it under test/harness/with-cluster."""

import unittest
from contextlib import closing
from functools import partial

from measure import best_of, within
from postgres import Connection

# Neither lpad nor the end of a FETCH checks for interrupts, so this outlives its timeout.
OVERRUNS = (
    "DECLARE c CURSOR FOR SELECT length(lpad('', n, 'x')) "
    "FROM generate_series(100000000, 100000000) n; FETCH 1 c"
)
SETTINGS = "SELECT current_setting('statement_timeout'), current_setting('enable_seqscan')"


class Settings(unittest.TestCase):
    """They are restored however the query ends."""

    def test_after_a_timeout(self) -> None:
        for sql in ("SELECT pg_sleep(60)", OVERRUNS):
            with self.subTest(sql), closing(Connection()) as connection:
                run = partial(connection.run, sql)
                within(connection, {"enable_seqscan": "off"}, 0.03, partial(best_of, run, 0))
                self.assertEqual(connection.run(SETTINGS).rows, [("0", "on")])


if __name__ == "__main__":
    unittest.main()
