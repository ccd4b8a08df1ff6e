"""Suites, each some cases run in some ways, and the running of them."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import cases
import findings
import tables
from cases import Case
from context import Bench
from measure import Timing, best_of, same_answer, within
from postgres import CORES, Connection, DatabaseError, Row, in_parallel
from results import Cell, Line, Recorder
from trial import ALL_CORES, OFF, Trial
from ways import SLOW_SECONDS, WAYS

RETRIALS = 2


@dataclass(frozen=True)
class Suite:
    """The ways run in the order given, and the first answer is the one to agree with."""

    cases: Sequence[Case]
    ways: str
    small_buffers: bool = False
    # Whether it is a failure if, on the plain log, a forced path is not taken.
    strict: bool = False


_EVERY_WAY = (
    "streamed default resident cpu off stock cpu_all off_all stock_all duckdb link card memory"
)

# In the order that they run: the last two empty shared_buffers and change hits.
SUITES = {
    "headline": Suite(cases.HEADLINE, _EVERY_WAY, strict=True),
    "functions": Suite(cases.IN_AGGREGATES, _EVERY_WAY),
    "aggregates": Suite(cases.AGGREGATES, _EVERY_WAY),
    "dashboards": Suite(cases.DASHBOARDS, _EVERY_WAY),
    "scalars": Suite(cases.AS_SCALARS, "streamed default cpu off stock"),
    "set_returning": Suite(cases.SET_RETURNING, "streamed default cpu stock", strict=True),
    "export": Suite(cases.EXPORTS, "default off default_all off_all stock_all plain"),
    "sessions": Suite(
        [cases.TOP_HOSTS, cases.LIKE],
        "streamed streamed_cursor link loading default cursor connect cold connect_off",
    ),
    "clients": Suite(
        [cases.TOP_HOSTS, cases.LIKE], "streamed_x1 streamed_x8 default_x1 default_x8"
    ),
    "small_buffers": Suite(
        cases.HEADLINE, "streamed resident stock_all link", small_buffers=True, strict=True
    ),
    "changes": Suite(cases.CHANGES, "next resident off_all"),
}


class _Runner:
    """Runs one case, and records each cell as it comes."""

    def __init__(self, trial: Trial, line: Line, recorder: Recorder, strict: bool) -> None:
        self.trial, self.line, self.recorder, self.strict = trial, line, recorder, strict
        self.cells: dict[str, Cell] = {}
        self.answer: list[Row] | None = None

    def run(self, ways: Sequence[str]) -> None:
        bench, case = self.trial.bench, self.trial.case
        if case.change:
            bench.change(case.change(bench.rows, bench.size_of("hits") // 8192))
        else:
            bench.evict()
        for way in ways:
            self._time(way)

        # A slow spell of the machine can fall on one way alone, so a loss has to repeat.
        for _ in range(RETRIALS):
            self.trial.timed.clear()
            for pair in findings.losing_pairs(self.cells):
                for way in pair if self.cells[pair[0]].seconds < SLOW_SECONDS else ():
                    self._time(way)

    def record(self, way: str, timing: Timing) -> None:
        problem, agrees = timing.problem, None
        if timing.rows is not None and self.answer is not None:
            agrees = same_answer(self.trial.case.sql, self.answer, timing.rows)
            if not agrees:
                problem = f"answers differ, starting {self.answer[:2]} and {timing.rows[:2]}"
        elif timing.rows is not None:
            self.answer = timing.rows
        if self.strict and timing.caveat and not problem:
            problem = timing.caveat

        cell = Cell(timing.seconds, timing.timed_out, problem, agrees, timing.taken, timing.caveat)
        earlier = self.cells.get(way)
        if earlier is None or problem or (not earlier.problem and cell.seconds < earlier.seconds):
            self.cells[way] = replace(cell, agrees=earlier.agrees) if earlier and agrees else cell
            self.recorder.add(self.line, way, self.cells[way])

    def _time(self, way: str) -> None:
        try:
            timing = WAYS[way](self.trial)
        except DatabaseError as error:
            timing = Timing(problem=str(error))
        if timing is not None:
            self.record(way, timing)


def _check_slow_answers(bench: Bench, runners: list[_Runner]) -> None:
    """Have PostgreSQL answer, side by side, the queries that no peer has answered."""
    settings = {**OFF, **ALL_CORES, "max_parallel_workers_per_gather": CORES // len(runners)}

    def answer(connection: Connection, runner: _Runner) -> Timing:
        run = partial(connection.run, runner.trial.case.sql)
        return within(connection, settings, bench.patience, lambda: best_of(run, 0))

    print()
    for runner, timing in zip(runners, in_parallel(answer, runners), strict=True):
        runner.record("answer", timing)
        print(f"{runner.line.case}, run again for its answer: {tables.agreement(runner.cells)}")


def run(
    bench: Bench, recorder: Recorder, name: str, case_names: Collection[str], ways: Collection[str]
) -> None:
    suite = SUITES[name]
    its_cases = [case for case in suite.cases if case.name in case_names]
    its_ways = [way for way in suite.ways.split() if way in ways]
    if not its_cases or not its_ways:
        return
    for case in its_cases:
        bench.need(case.tables)

    lines = [Line(name, bench.shape_name, bench.rows, case.name) for case in its_cases]
    table = tables.SuiteTable(lines, its_ways)
    strict = suite.strict and bench.shape_name == "weblog"
    unchecked = []
    with bench.small_buffers() if suite.small_buffers else nullcontext():
        for case, line in zip(its_cases, lines, strict=True):
            runner = _Runner(Trial(bench, case), line, recorder, strict)
            runner.run(its_ways)
            table.add(line, runner.cells)
            can_wait = runner.answer is not None and not case.creates
            if can_wait and not findings.confirmed(runner.cells):
                unchecked.append(runner)
    if unchecked and bench.patience and not any(case.change for case in its_cases):
        _check_slow_answers(bench, unchecked)
