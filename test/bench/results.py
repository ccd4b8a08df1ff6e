"""Raw results: a JSON object on each line of a file, written as soon as it is measured."""

import json
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from report import duration


@dataclass(frozen=True)
class Run:
    """What was run, and where."""

    date: str
    command: str
    machine: str
    software: str
    emulated: bool


class Line(NamedTuple):
    """A query over some data: one line of a table of results."""

    suite: str
    shape: str
    rows: int
    case: str


@dataclass
class Cell:
    """One way of running a line's query."""

    seconds: float = 0
    timed_out: bool = False
    problem: str = ""
    # Whether the answer was that of the line's first way, if they could be compared.
    agrees: bool | None = None
    # What GpucolScan did, and where; empty if the plan was PostgreSQL's.
    taken: str = ""
    # What to know before trusting the way's name, such as "40% resident".
    caveat: str = ""

    def __str__(self) -> str:
        if self.problem:
            return "error"
        shown = ("> " if self.timed_out else "") + duration(self.seconds)
        return f"{shown} ({self.caveat})" if self.caveat else shown

    @property
    def finished(self) -> bool:
        return not (self.timed_out or self.problem)


Cells = dict[str, Cell]


def _whole_lines(text: str) -> str:
    """A run that was cut off may have left its last line unfinished."""
    return text[: text.rfind("\n") + 1]


@dataclass
class Results:
    """Cells by line and way.  One that was measured again replaces the earlier."""

    runs: list[Run] = field(default_factory=list)
    lines: dict[Line, Cells] = field(default_factory=dict)

    def read(self, path: Path) -> None:
        try:
            for text in _whole_lines(path.read_text()).splitlines():
                entry = json.loads(text)
                if "command" in entry:
                    self.runs.append(Run(**entry))
                else:
                    line = Line(*(entry.pop(name) for name in Line._fields))
                    way = entry.pop("way")
                    self.lines.setdefault(line, {})[way] = Cell(**entry)
        except (OSError, ValueError, KeyError, TypeError) as error:
            sys.exit(f"Cannot read results from {path}: {error}")
        if len({run.emulated for run in self.runs}) > 1:
            sys.exit(f"{path} would mix results from a real GPU and an emulated one")

    @property
    def emulated(self) -> bool:
        return any(run.emulated for run in self.runs)


class Recorder:
    """Appends runs to a file, and keeps their cells at hand."""

    def __init__(self, path: Path) -> None:
        self.results = Results()
        self._path = path
        if path.exists():
            Results().read(path)  # Refuses any other kind of file, before it is changed.
            os.truncate(path, len(_whole_lines(path.read_text()).encode()))

    def begin(self, run: Run) -> None:
        self.results.runs.append(run)
        self._append(asdict(run))

    def add(self, line: Line, way: str, cell: Cell) -> None:
        self.results.lines.setdefault(line, {})[way] = cell
        self._append({**line._asdict(), "way": way, **asdict(cell)})

    def _append(self, entry: dict[str, object]) -> None:
        with self._path.open("a") as file:
            file.write(json.dumps(entry) + "\n")
