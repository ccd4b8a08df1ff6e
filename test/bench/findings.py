"""What results say: targets met or missed, losses to other settings, and break-even sizes."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from results import Cell, Cells, Line, Results

TARGET_ROWS = 40_000_000
# Below this, starting workers takes longer than the work, and the targets mean nothing.
FEWEST_TARGET_ROWS = 1_000_000

# The default settings may be slower than a rival by the greater of these.
ALLOWED_SHARE = 0.1
ALLOWED_SECONDS = 0.001
RIVALS = [("default", "off"), ("default", "cpu"), ("connect", "connect_off")]

# Names for the fastest of several ways.
BEST_OF = {"postgres": ("stock", "stock_all"), "gpucol": ("default", "default_all")}

# Ways in which no GpucolScan has a part.
PEERS = ("off", "stock", "off_all", "stock_all", "duckdb", "connect_off", "answer")


class Target(NamedTuple):
    """One way's time over another's should be at least, or at most, a bound."""

    suite: str
    cases: str
    over: str
    under: str
    bound: float
    at_most: bool = False

    @property
    def needs_gpu(self) -> bool:
        return self.under not in ("cpu_all", "off")

    def is_met(self, over: Cell, under: Cell) -> bool | None:
        """None if a timeout leaves it open."""
        ratio = over.seconds / under.seconds
        if ratio >= self.bound:
            return None if under.timed_out else not self.at_most
        return None if over.timed_out else self.at_most


SANITISING = "uri_* mask redact_text redact_uri pseudonym"
TARGETS = [
    Target("headline", "top_hosts redacted_names like", "duckdb", "resident", 50),
    Target("headline", "checksum", "duckdb", "resident", 30),
    Target("headline", "two_keys distinct_users", "duckdb", "resident", 15),
    Target("dashboards", "*", "duckdb", "resident", 10),
    Target("headline", "*", "streamed", "link", 1.5, at_most=True),
    Target("sessions", "top_hosts", "streamed_cursor", "link", 2, at_most=True),
    Target("clients", "*", "default_x1", "default_x8", 1),
    Target("clients", "*", "streamed_x1", "streamed_x8", 1),
    Target("headline", "top_hosts", "off_all", "cpu_all", 2),
    Target("headline", "top_hosts", "stock_all", "cpu_all", 2),
    Target("functions", SANITISING, "postgres", "gpucol", 20),
    Target("scalars", SANITISING, "stock", "off", 1),
    Target("export", "*", "postgres", "gpucol", 3),
]


def with_best(cells: Cells) -> Cells:
    best = {
        name: min(
            (cells[way] for way in ways if way in cells),
            key=lambda cell: (not cell.finished, cell.seconds if cell.finished else -cell.seconds),
        )
        for name, ways in BEST_OF.items()
        if cells.keys() & ways
    }
    return {**cells, **best}


def ratio(cells: Cells, over: str, under: str) -> str:
    """Say how many times as long one way took as another."""
    if not _have(cells, over, under) or (cells[over].timed_out and cells[under].timed_out):
        return ""
    value = cells[over].seconds / cells[under].seconds
    sign = "> " if cells[over].timed_out else "< " if cells[under].timed_out else ""
    return f"{sign}{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}x"


def _have(cells: Cells, *ways: str) -> bool:
    return all(way in cells and not cells[way].problem for way in ways)


def confirmed(cells: Cells) -> bool:
    return any(cell.agrees for way, cell in cells.items() if way in PEERS)


def losing_pairs(cells: Cells) -> list[tuple[str, str]]:
    def loses(ours: Cell, rival: Cell) -> bool:
        allowed = max(ALLOWED_SECONDS, ALLOWED_SHARE * rival.seconds)
        return rival.finished and ours.seconds > rival.seconds + allowed

    return [(a, b) for a, b in RIVALS if _have(cells, a, b) and loses(cells[a], cells[b])]


def near_target_size(results: Results, suite: str) -> dict[Line, Cells]:
    """A suite's lines on the plain log, at the size nearest to that of the targets."""
    lines = [line for line in results.lines if (line.suite, line.shape) == (suite, "weblog")]
    rows = min((line.rows for line in lines), key=lambda n: abs(n - TARGET_ROWS), default=0)
    return {line: results.lines[line] for line in lines if line.rows == rows}


def measured_targets(results: Results) -> Iterator[tuple[Target, Line, Cells]]:
    for target in TARGETS:
        for line, measured in near_target_size(results, target.suite).items():
            cells = with_best(measured)
            named = any(fnmatchcase(line.case, pattern) for pattern in target.cases.split())
            large = line.rows >= FEWEST_TARGET_ROWS
            if named and large and _have(cells, target.over, target.under):
                yield target, line, cells


def by_size(results: Results, suite: str, shape: str, case: str) -> dict[int, Cells]:
    return {
        line.rows: results.lines[line]
        for line in sorted(results.lines)
        if line == Line(suite, shape, line.rows, case)
    }


def break_even(sizes: dict[int, Cells], way: str, rivals: tuple[str, ...]) -> str:
    """The rows from which a way beats all its rivals, if times are linear between two sizes."""
    leads = []
    for rows, cells in sizes.items():
        if _have(cells, way, *rivals) and cells[way].finished:
            best = min((cells[rival] for rival in rivals), key=lambda cell: cell.seconds)
            # A rival that was stopped early may or may not have won.
            if best.finished or best.seconds > cells[way].seconds:
                leads.append((rows, best.seconds - cells[way].seconds))
    if len(leads) < 2:
        return ""
    if leads[-1][1] <= 0:
        return f"not by {leads[-1][0]:,}"
    for (small, behind), (large, ahead) in reversed(list(pairwise(leads))):
        if behind <= 0:
            even = small + (large - small) * behind / (behind - ahead)
            return f"{float(f'{even:.1e}'):,.0f}"
    return f"under {leads[0][0]:,}"
