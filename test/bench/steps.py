"""The options of each step of a full run on a GPU, with the most telling steps first."""

from findings import SANITISING

_LOG = {
    "ROWS": "40M",
    "SHAPES": "weblog",
    "WAYS": "-memory",
    "TIMEOUT": "5",
    "SLOW_TIMEOUT": "0.1",
    "PATIENCE": "8",
}
_SMALL = {"SHAPES": "weblog", "SLOW_TIMEOUT": "0.05", "PATIENCE": "0"}

# PostgreSQL takes seconds for each of these cases, and no target needs its time.
_NO_FORCED_WORKERS = "-memory -off_all -stock_all"

STEPS: dict[str, dict[str, str]] = {
    "headline": {**_LOG, "SUITES": "headline"},
    "dashboards": {**_LOG, "SUITES": "dashboards", "WAYS": "-memory -cpu_all"},
    "connections": {**_LOG, "SUITES": "sessions clients"},
    "functions": {
        **_LOG,
        "SUITES": "functions aggregates",
        "CASES": " ".join(
            f"-{case}" for case in [*SANITISING.split(), "max_quotient", "most_rows"]
        ),
        "WAYS": _NO_FORCED_WORKERS,
    },
    # Long enough for a stopped PostgreSQL to show whether streaming is 20 times as fast.
    "sanitising": {**_LOG, "SUITES": "functions", "CASES": SANITISING, "TIMEOUT": "7.5"},
    "changes": {**_LOG, "SUITES": "small_buffers changes"},
    "small": {
        **_SMALL,
        "ROWS": "1000 1M",
        "SUITES": "headline functions aggregates dashboards scalars set_returning",
    },
    "break_even": {**_SMALL, "ROWS": "30K", "SUITES": "headline"},
    "shapes": {**_SMALL, "ROWS": "1M", "SHAPES": "-weblog", "SLOW_TIMEOUT": "0.03"},
    "many_groups": {
        "ROWS": "40M",
        "SHAPES": "many_groups",
        "CASES": "top_hosts",
        "WAYS": "streamed resident duckdb",
        "PATIENCE": "0",
    },
    "scalars": {
        **_LOG,
        "SUITES": "scalars",
        "WAYS": "default cpu off",
        "TIMEOUT": "20",
        "PATIENCE": "45",
    },
    "set_returning": {
        **_LOG,
        "SUITES": "set_returning",
        "CASES": "-gather*",
        "WAYS": "default stock",
        "TIMEOUT": "60",
    },
    "export": {**_LOG, "SUITES": "export", "CASES": "create_table_as", "TIMEOUT": "150"},
    # None of these cases needs the table customers.
    "huge": {
        "ROWS": "200M",
        "SHAPES": "weblog",
        "SUITES": "headline functions aggregates",
        "CASES": "-redacted_names -redact -join -max_quotient -most_rows -distinct_urls -first_*",
        "WAYS": "streamed resident duckdb link",
        "TIMEOUT": "20",
        "PATIENCE": "0",
        "SETTINGS": "max_wal_size=4GB",
    },
}
