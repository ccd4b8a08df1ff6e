"""Options from the environment, where make puts its variables.  docs/testing.md lists them."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

# Those that change what is measured.
RECORDED = (
    *("ROWS", "SHAPES", "SUITES", "CASES", "WAYS", "CSV", "URL_COLUMN", "SETTINGS"),
    *("TIMEOUT", "SLOW_TIMEOUT", "PATIENCE"),
)


@contextmanager
def defaults(values: Mapping[str, str]) -> Iterator[None]:
    """For the length of a with block, set the options that were not given."""
    missing = {name: value for name, value in values.items() if not os.environ.get(name)}
    os.environ.update(missing)
    try:
        yield
    finally:
        for name in missing:
            del os.environ[name]


def words(name: str) -> list[str]:
    return os.environ.get(name, "").split()


def counts(name: str, default: str) -> list[int]:
    """Read numbers such as 40000000, 40,000,000 or 40M."""

    def parse(given: str) -> int:
        digits = given.upper().replace(",", "").replace("_", "")
        scale = {"K": 1000, "M": 1_000_000}.get(digits[-1:], 1)
        if scale > 1:
            digits = digits[:-1]
        if not digits.isdecimal() or int(digits) == 0:
            sys.exit(f"{name}={given} is not a positive whole number, such as 500000 or 40M")
        return int(digits) * scale

    return [parse(word) for word in words(name) or default.split()]


def seconds(name: str, default: float) -> float:
    given = os.environ.get(name) or str(default)
    if not given.replace(".", "", 1).isdecimal():
        sys.exit(f"{name}={given} is not a number of seconds, such as 10 or 0.5")
    return float(given)


def chosen(name: str, choices: Iterable[str]) -> list[str]:
    """The choices that the option's patterns match, or all; -pattern leaves some out."""
    known = list(dict.fromkeys(choices))
    wanted: set[str] = set()
    unwanted: set[str] = set()
    for word in words(name):
        matches = [choice for choice in known if fnmatchcase(choice, word.removeprefix("-"))]
        if not matches:
            sys.exit(f"{name} names {word}; choose from {', '.join(known)}")
        (unwanted if word.startswith("-") else wanted).update(matches)
    return [choice for choice in known if choice in (wanted or known) and choice not in unwanted]


def csv_path() -> Path | None:
    return Path(os.environ["CSV"]).expanduser() if os.environ.get("CSV") else None


def command() -> str:
    """The command that repeats this run.  It may be published, so it names no directory."""
    given = {name: os.environ[name] for name in RECORDED if os.environ.get(name)}
    if path := csv_path():
        given["CSV"] = path.name
    return " ".join(["make bench", *(f"{name}={shlex.quote(v)}" for name, v in given.items())])
