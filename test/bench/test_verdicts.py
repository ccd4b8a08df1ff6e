"""The benchmark must not call a wrong answer right, or a missed target met."""

import tempfile
import unittest
from pathlib import Path

from findings import Target, break_even, losing_pairs, ratio
from measure import same_answer
from results import Cell, Line, Recorder, Results, Run

TOP = "SELECT a, b FROM t ORDER BY 2 DESC LIMIT 2"


class Verdicts(unittest.TestCase):
    """Each judgement, on both sides of its edge."""

    def test_answers(self) -> None:
        self.assertTrue(same_answer("", [("a", "4.0"), (None, "1")], [(None, "1"), ("a", "4")]))
        self.assertTrue(same_answer("", [("0.30000000000000004",)], [("0.3",)]))
        self.assertFalse(same_answer("", [("10000000000001",)], [("10000000000000",)]))
        self.assertFalse(same_answer("", [(None,)], [("",)]))
        self.assertFalse(same_answer("", [("a",)], [("a",), ("a",)]))

    def test_only_the_last_ties_may_differ(self) -> None:
        self.assertTrue(same_answer(TOP, [("a", "2"), ("b", "1")], [("a", "2"), ("c", "1")]))
        self.assertFalse(same_answer(TOP, [("a", "2"), ("b", "1")], [("c", "2"), ("b", "1")]))

    def test_losses(self) -> None:
        def loses(ours: float, rival: Cell) -> bool:
            return bool(losing_pairs({"default": Cell(ours), "off": rival}))

        self.assertTrue(loses(1.11, Cell(1)))
        self.assertFalse(loses(1.09, Cell(1)))
        self.assertTrue(loses(0.0021, Cell(0.001)))
        self.assertFalse(loses(0.0019, Cell(0.001)))
        self.assertFalse(loses(2, Cell(1, timed_out=True)))

    def test_a_timeout_is_only_a_bound(self) -> None:
        target, stopped = Target("", "", "a", "b", 3), Cell(10, timed_out=True)
        self.assertIs(target.is_met(stopped, Cell(2)), True)
        self.assertIs(target.is_met(stopped, Cell(5)), None)
        self.assertIs(target.is_met(Cell(10), Cell(5)), False)
        self.assertIs(target._replace(at_most=True).is_met(stopped, Cell(2)), False)
        self.assertEqual(ratio({"a": stopped, "b": Cell(5)}, "a", "b"), "> 2.00x")

    def test_break_even(self) -> None:
        sizes = {n: {"gpu": Cell(3 + n / 1e6), "cpu": Cell(n / 1e5)} for n in (10, 1000, 10**6)}
        self.assertEqual(break_even(sizes, "gpu", ("cpu",)), "330,000")
        self.assertEqual(break_even(sizes, "cpu", ("gpu",)), "not by 1,000,000")
        sizes[10**7] = {"gpu": Cell(13), "cpu": Cell(1, timed_out=True)}
        self.assertEqual(break_even(sizes, "gpu", ("cpu",)), "330,000")

    def test_a_run_that_was_cut_off_loses_one_cell(self) -> None:
        line, results = Line("headline", "weblog", 1000, "like"), Results()
        run = Run("2026-01-01", "make bench", "", "", emulated=True)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "results.jsonl")
            recorder = Recorder(path)
            recorder.begin(run)
            for way, seconds in [("cpu", 1), ("off", 2), ("stock", 3)]:
                recorder.add(line, way, Cell(seconds))
            path.write_text(path.read_text()[:-9])
            Recorder(path).add(line, "off", Cell(4))
            results.read(path)
        self.assertEqual(results.lines, {line: {"cpu": Cell(1), "off": Cell(4)}})


if __name__ == "__main__":
    unittest.main()
