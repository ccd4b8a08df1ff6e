"""One run of the benchmark: its options, its cluster and the tables now in it."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import cases
import csvlog
import hardware
import options
import peer
import weblog
from postgres import CORES, HAVE_GPU, Connection, Settings, literal, reconfigure
from results import Run
from shapes import SHAPES, Shape

HEAP_BYTES_PER_ROW = 260
MOST_PICKS = 500_000
WORKERS = max(1, CORES - 1)


class Bench:
    """Only one shape, at one size, is loaded at a time, and only the tables that are used."""

    def __init__(self, with_duckdb: bool) -> None:
        self.duckdb = peer.DuckDB() if with_duckdb and peer.is_installed() else None
        self.host_rate = hardware.host_memory()
        self.card = hardware.card() if HAVE_GPU else None
        self.shape_name, self.rows = "weblog", 0
        self._tables: set[str] = set()
        # Whether the tables are as they were loaded, and in shared_buffers.
        self._pristine = True
        self._settings: Settings = {}
        self._suffix_list = _suffix_list()

        self.connection = Connection()
        self.connection.run(f"CREATE EXTENSION gpucol; {cases.SET_UP}")
        if path := options.csv_path():
            csvlog.create_real_urls(self.connection, path)

    def configure(self, most_rows: int) -> None:
        """Take up the options as they now are."""
        self.timeout = options.seconds("TIMEOUT", 10)
        self.slow_timeout = options.seconds("SLOW_TIMEOUT", self.timeout)
        self.patience = options.seconds("PATIENCE", 60)

        # Room for every table, and no background writing while queries are timed.
        settings: Settings = {
            "shared_buffers": f"{256 + most_rows * HEAP_BYTES_PER_ROW // 2**20}MB",
            "work_mem": "512MB",
            "max_worker_processes": CORES + 8,
            "max_parallel_workers": CORES + 4,
            "session_preload_libraries": "gpucol",
            "gpucol.cache_size": -1,
            "autovacuum": "off",
            "bgwriter_lru_maxpages": 0,
            "checkpoint_timeout": "1d",
            "checkpoint_completion_target": 0,
            "max_wal_size": "12GB",
            "wal_buffers": "64MB",
            "wal_init_zero": "off",
            "full_page_writes": "off",
            "synchronous_commit": "off",
            **self._suffix_list,
            **dict(pair.split("=", 1) for pair in options.words("SETTINGS")),
        }
        if settings != self._settings:
            self._drop_tables()
            self.connection.run("ALTER SYSTEM RESET ALL")
            self._settings = settings
            self._restart(settings)

    @property
    def shape(self) -> Shape:
        return SHAPES[self.shape_name]

    def describe(self) -> Run:
        software = f"PostgreSQL {self.connection.value('SHOW server_version').split()[0]}"
        machine = f"{CORES} cores, memory read at {self.host_rate / 1e9:.0f} GB/s"
        if self.card:
            machine += (
                f"; {self.connection.value('SELECT name FROM gpucol.devices')}, its link at "
                f"{self.card.link / 1e9:.0f} GB/s, its memory at {self.card.memory / 1e9:,.0f} GB/s"
            )
        if self.duckdb:
            software += f", DuckDB {self.duckdb.version}"
        emulated = not HAVE_GPU or self.connection.value("SHOW gpucol.emulate_gpu") == "on"
        return Run(str(date.today()), options.command(), machine, software, emulated)

    def switch_to(self, shape_name: str, nominal_rows: int) -> None:
        wanted = shape_name, SHAPES[shape_name].rows(nominal_rows)
        if wanted != (self.shape_name, self.rows) or not self._pristine:
            self._drop_tables()
        self.shape_name, self.rows = wanted

    def change(self, sql: str) -> None:
        self._pristine = False
        # VACUUM marks a page all-visible only once the commits on it have been flushed.
        with self.connection.using({"synchronous_commit": "on"}):
            self.connection.run(sql)

    def need(self, tables: Iterable[str]) -> None:
        for name in tables:
            if name not in self._tables:
                self._load(name)

    def size_of(self, *tables: str) -> int:
        return sum(int(self.connection.value(f"SELECT pg_table_size('{t}')")) for t in tables)

    def evict(self) -> None:
        for table in self._tables:
            self.connection.run(f"SELECT gpucol.evict('{table}')")

    def prepare_for(self, settings: Settings) -> None:
        """Emulate a missing GPU only where it is forced: left to choose, gpucol would use it."""
        device = settings.get("gpucol.device", "auto")
        if not HAVE_GPU and device != "cpu" and "gpucol.enable_scan" not in settings:
            self._set("gpucol.emulate_gpu", "on" if device == "gpu" else "off")

    def start_service(self) -> None:
        self.connection.run("SELECT * FROM gpucol.devices")

    def stop_service(self) -> None:
        self.connection.run("SELECT pg_terminate_backend(service_pid, 60000) FROM gpucol.devices")

    @contextmanager
    def streaming(self) -> Iterator[None]:
        """Keep nothing resident for the length of a with block."""
        self._set("gpucol.cache_size", "0")
        yield
        self._set("gpucol.cache_size", str(self._settings["gpucol.cache_size"]))

    @contextmanager
    def small_buffers(self) -> Iterator[None]:
        """Have PostgreSQL's default shared_buffers for the length of a with block."""
        self._pristine = False
        self._restart({"shared_buffers": "128MB"})
        yield
        self._restart(self._settings)

    def _drop_tables(self) -> None:
        for table in self._tables:
            self.connection.run(f"DROP TABLE {table}")
            if self.duckdb:
                self.duckdb.drop(table)
        self._tables.clear()
        self._pristine = True

    def _load(self, name: str) -> None:
        start = time.perf_counter()
        self._tables.add(name)
        if name == "picks":
            self.connection.run(cases.make_picks(min(self.rows, self.shape.rows(MOST_PICKS))))
            return
        copy = self.duckdb.append if self.duckdb else None
        weblog.load(self.connection, self.shape.table(name), self.rows, copy)
        weblog.settle(self.connection, name, self.shape.vacuumed)
        size, seconds = self.size_of(name) / 1e6, time.perf_counter() - start
        print(f"\nLoaded {name}: {self.rows:,} rows, {size:,.1f} MB, in {seconds:.0f} s.")

    def _set(self, name: str, value: str) -> None:
        if self.connection.value(f"SHOW {name}") == value:
            return
        loaded_at = "SELECT pg_conf_load_time()"
        before = self.connection.value(loaded_at)
        self.connection.run(f"ALTER SYSTEM SET {name} = {literal(value)}")
        self.connection.run("SELECT pg_reload_conf()")
        while self.connection.value(loaded_at) == before:
            time.sleep(0.002)
        self.start_service()

    def _restart(self, settings: Settings) -> None:
        self.connection.close()
        reconfigure(settings)
        self.connection = Connection()
        self.start_service()


def _suffix_list() -> Settings:
    if Path("/usr/share/publicsuffix/public_suffix_list.dat").exists():
        return {}
    print("The system has no Public Suffix List, so uri_domain uses the tests' small one.\n")
    sandbox = os.environ["GPUCOL_SANDBOX"]
    return {"gpucol.public_suffix_list": f"{sandbox}/work/test/vectors/suffixes.dat"}
