"""make bench: time each case in each way, and check that the answers agree."""

import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

import csvlog
import options
import overhead
import report
import suites
import tables
from context import Bench
from publish import publish
from results import Recorder, Results
from shapes import SHAPES
from steps import STEPS
from suites import SUITES
from ways import WAYS

ALL_CASES = [case for suite in SUITES.values() for case in suite.cases]


def _chosen_shapes() -> list[str]:
    shapes = options.chosen("SHAPES", SHAPES)
    if options.csv_path():
        return shapes
    if "csv" in options.words("SHAPES"):
        sys.exit("SHAPES names csv; name its file too, as in CSV=access_log.csv")
    return [shape for shape in shapes if shape != "csv"]


def _results_path() -> Path:
    given = os.environ.get("RESULTS")
    path = Path(given or time.strftime("build/bench/%Y%m%d-%H%M%S.jsonl")).expanduser()
    if path.suffix != ".jsonl":
        sys.exit(f"RESULTS={given} does not end in .jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _require_every_function(bench: Bench) -> None:
    for (name,) in bench.connection.run(
        "SELECT proname FROM pg_proc WHERE pronamespace = 'gpucol'::regnamespace "
        "AND prosupport <> 0 AND 'internal'::regtype <> ALL (proargtypes::oid[] || prorettype) "
        "AND proname NOT IN ('prewarm', 'evict')"
    ).rows:
        if not any(f"gpucol.{name}(" in case.sql for case in ALL_CASES):
            sys.exit(f"No case in test/bench/cases.py times gpucol.{name}.")


class Step(NamedTuple):
    """Options that were not given, and what all the options then choose."""

    defaults: dict[str, str]
    sizes: list[int]
    shapes: list[str]
    suites: list[str]
    cases: list[str]
    ways: list[str]


def _read_step(defaults: dict[str, str]) -> Step:
    with options.defaults(defaults):
        return Step(
            defaults,
            options.counts("ROWS", "1000 1M"),
            _chosen_shapes(),
            options.chosen("SUITES", [*SUITES, "overhead"]),
            options.chosen("CASES", (case.name for case in ALL_CASES)),
            options.chosen("WAYS", WAYS),
        )


def _chosen_steps() -> list[Step]:
    """All are read before any runs, so that a mistake in a late one costs no time."""
    if not options.words("STEPS"):
        return [_read_step({})]
    steps = {name: _read_step(defaults) for name, defaults in STEPS.items()}
    return [steps[name] for name in options.chosen("STEPS", steps)]


def _run_step(bench: Bench, recorder: Recorder, step: Step) -> None:
    lacking = {"duckdb": not bench.duckdb, "link": not bench.card, "card": not bench.card}
    ways = [way for way in step.ways if not lacking.get(way)]
    bench.configure(max(step.sizes))
    run = bench.describe()
    recorder.begin(run)
    print()
    tables.print_runs(Results([run]))

    def suites_for(shape: str) -> list[str]:
        return step.suites if shape == "weblog" or options.words("SUITES") else ["headline"]

    if any("overhead" in suites_for(shape) for shape in step.shapes):
        overhead.run(bench, recorder)
    for rows in step.sizes:
        for shape in step.shapes:
            bench.switch_to(shape, rows)
            for name in suites_for(shape):
                if name in SUITES:
                    suites.run(bench, recorder, name, step.cases, ways)


def main() -> None:
    report.start()
    steps = _chosen_steps()
    path = _results_path()

    try:
        bench = Bench(with_duckdb=any("duckdb" in step.ways for step in steps))
    except csvlog.BadFileError as error:
        sys.exit(f"Cannot load {options.csv_path()}: {error}")
    _require_every_function(bench)
    recorder = Recorder(path)
    for step in steps:
        with options.defaults(step.defaults):
            _run_step(bench, recorder, step)

    tables.print_findings(recorder.results)
    print(f"\nThe raw results are in {path}.")
    publish([path])
    if not recorder.results.lines:
        sys.exit("No suite that was chosen has any of those cases and ways.")
    if tables.problems(recorder.results):
        sys.exit("There were problems; see above.")


if __name__ == "__main__":
    main()
