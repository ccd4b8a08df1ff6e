"""A small PostgreSQL client over libpq, so that nothing needs installing."""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

Row = tuple[str | None, ...]
Settings = Mapping[str, object]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CORES = len(os.sched_getaffinity(0))
HAVE_GPU = os.environ.get("GPUCOL_TEST_GPU") == "1"
DEVICE_QUERY = "SELECT name, emulated, memory_total, staging_pinned FROM gpucol.devices"

QUERY_CANCELED = "57014"
_SUCCESS_STATUSES = {1, 2, 4}  # PGRES_COMMAND_OK, PGRES_TUPLES_OK, PGRES_COPY_IN
_DIAG_SQLSTATE = ord("C")


def _load_libpq() -> ctypes.CDLL:
    library = ctypes.CDLL("libpq.so.5")
    pointer, text, integer = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
    for name, result, arguments in [
        ("PQconnectdb", pointer, [text]),
        ("PQstatus", integer, [pointer]),
        ("PQerrorMessage", text, [pointer]),
        ("PQfinish", None, [pointer]),
        ("PQexec", pointer, [pointer, text]),
        ("PQgetResult", pointer, [pointer]),
        ("PQputCopyData", integer, [pointer, text, integer]),
        ("PQputCopyEnd", integer, [pointer, text]),
        ("PQresultStatus", integer, [pointer]),
        ("PQresultErrorField", text, [pointer, integer]),
        ("PQntuples", integer, [pointer]),
        ("PQnfields", integer, [pointer]),
        ("PQfname", text, [pointer, integer]),
        ("PQgetisnull", integer, [pointer, integer, integer]),
        ("PQgetvalue", text, [pointer, integer, integer]),
        ("PQclear", None, [pointer]),
    ]:
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


_pq = _load_libpq()


class DatabaseError(Exception):
    """An error from the server or from libpq."""

    def __init__(self, message: str, sqlstate: str = "") -> None:
        super().__init__(message.strip())
        self.sqlstate = sqlstate


class Result(NamedTuple):
    """A statement's rows as text, and the time until the last had arrived."""

    columns: list[str]
    rows: list[Row]
    seconds: float


def literal(value: object) -> str:
    """Quote a value as an SQL string."""
    return "'" + str(value).replace("'", "''") + "'"


class Connection:
    """A connection to the cluster that the PG* environment variables name."""

    def __init__(self) -> None:
        self._handle = _pq.PQconnectdb(b"client_encoding=UTF8")
        if _pq.PQstatus(self._handle) != 0:
            raise DatabaseError(self._last_error())
        self.run("SET client_min_messages = warning")

    def close(self) -> None:
        _pq.PQfinish(self._handle)

    def run(self, sql: str) -> Result:
        """Run one or more statements, and return the result of the last."""
        start = time.perf_counter()
        result = _pq.PQexec(self._handle, sql.encode())
        return self._read(result, time.perf_counter() - start)

    def value(self, sql: str) -> str:
        return self.run(sql).rows[0][0] or ""

    def copy_in(self, sql: str, data: bytes) -> None:
        self.run(sql)
        _pq.PQputCopyData(self._handle, data, len(data))
        _pq.PQputCopyEnd(self._handle, None)
        self._read(_pq.PQgetResult(self._handle), 0)

    @contextmanager
    def using(self, settings: Settings) -> Iterator[None]:
        """Change settings for the length of a with block."""
        for name, value in settings.items():
            self.run(f"SET {name} = {literal(value)}")
        try:
            yield
        finally:
            for name in settings:
                self._reset(name)

    def rows_by_device(self) -> tuple[int, int]:
        """Return how many rows gpucol has so far done on the GPU and on the CPU."""
        gpu, cpu = self.run("SELECT gpu_rows, cpu_rows FROM gpucol.stats").rows[0]
        return int(gpu or 0), int(cpu or 0)

    def _reset(self, name: str) -> None:
        """PostgreSQL raises a timeout that expires as a statement ends in place of the next."""
        while True:
            try:
                self.run(f"RESET {name}")
            except DatabaseError as error:
                if error.sqlstate != QUERY_CANCELED:
                    raise
            else:
                return

    def _last_error(self) -> str:
        return str(_pq.PQerrorMessage(self._handle).decode(errors="replace"))

    def _read(self, result: int, seconds: float) -> Result:
        def cell(row: int, column: int) -> str | None:
            if _pq.PQgetisnull(result, row, column):
                return None
            return str(_pq.PQgetvalue(result, row, column).decode())

        try:
            if _pq.PQresultStatus(result) not in _SUCCESS_STATUSES:
                sqlstate = _pq.PQresultErrorField(result, _DIAG_SQLSTATE) or b""
                raise DatabaseError(self._last_error(), sqlstate.decode())
            columns = range(_pq.PQnfields(result))
            return Result(
                [(_pq.PQfname(result, column) or b"").decode() for column in columns],
                [tuple(cell(row, c) for c in columns) for row in range(_pq.PQntuples(result))],
                seconds,
            )
        finally:
            _pq.PQclear(result)


def in_parallel(
    work: Callable[[Connection, Item], Outcome], items: Iterable[Item]
) -> list[Outcome]:
    """Do the work for each item on a connection of its own, one to a core."""

    def connect_and_work(item: Item) -> Outcome:
        with closing(Connection()) as connection:
            return work(connection, item)

    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(connect_and_work, items))


def reconfigure(settings: Settings) -> None:
    """Restart the throwaway cluster with new settings, which ends every connection."""
    with closing(Connection()) as connection:
        connection.run("LOAD 'gpucol'")
        for name, value in settings.items():
            connection.run(f"ALTER SYSTEM SET {name} = {literal(value)}")
    subprocess.run(["test/harness/with-cluster", "--restart"], check=True)
