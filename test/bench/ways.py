"""The ways of running a case: through each of gpucol's paths, in a peer, or at a limit."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from measure import Timing, best_of, fastest, same_answer, within
from plans import best_plan, workers_forced
from postgres import Connection, Result, Settings
from trial import ALL_CORES, CPU, GPU, OFF, Trial, watched

# A first run that takes longer would gain too little from resident columns to be worth a second.
SLOW_SECONDS = 3
FIRST_RUN_TRIALS = 3
CLIENT_SECONDS = 1.0


def _ours(trial: Trial, settings: Settings, timeout: float = 0, once: bool = False) -> Timing:
    timeout = timeout or trial.bench.timeout
    return watched(trial, settings, partial(trial.time, trial.case.sql, settings, timeout, once))


def _warm(trial: Trial, settings: Settings) -> Timing:
    """After a run that may load resident columns."""
    first = _ours(trial, settings, once=True)
    if not first.finished or first.seconds > SLOW_SECONDS:
        return first
    return _ours(trial, settings)


def _on_gpu(timing: Timing, resident: bool) -> Timing:
    """Say so where the rows did not take the path that was forced."""
    if not timing.finished:
        return timing
    if not timing.on_gpu:
        return replace(timing, caveat="not taken")
    if timing.resident is not None and abs(timing.resident - resident) > 0.0001:
        return replace(timing, caveat=f"{timing.resident:.1%} resident")
    return timing


def streamed(trial: Trial) -> Timing:
    with trial.bench.streaming():
        return _on_gpu(_ours(trial, GPU), resident=False)


def loading(trial: Trial) -> Timing:
    def once() -> Timing:
        trial.bench.evict()
        return _ours(trial, GPU, once=True)

    return _on_gpu(fastest(once() for _ in range(FIRST_RUN_TRIALS)), resident=False)


def resident(trial: Trial) -> Timing | None:
    return _on_gpu(_warm(trial, GPU), resident=True) if trial.bench.shape.vacuumed else None


def default(trial: Trial) -> Timing:
    """From nothing resident, since a planner that shuns the GPU never loads anything."""
    trial.bench.evict()
    timing = _warm(trial, {})
    trial.default_seconds = timing.seconds
    return timing


def _through_cursor(trial: Trial) -> Trial:
    sql = f"DECLARE c CURSOR FOR {trial.case.sql}; FETCH ALL c"
    return replace(trial, case=replace(trial.case, sql=sql))


def _first_query(trial: Trial, settings: Settings, trials: int = FIRST_RUN_TRIALS) -> Timing:
    def once() -> Timing:
        with closing(Connection()) as connection:
            run = partial(trial.run, connection, trial.case.sql)
            timeout = trial.slow_timeout if settings == OFF else trial.bench.timeout
            return within(connection, settings, timeout, lambda: best_of(run, 0))

    trial.bench.prepare_for(settings)
    timings = [once()]
    while len(timings) < trials and timings[0].finished and timings[0].seconds < SLOW_SECONDS:
        timings.append(once())
    return fastest(timings)


def cold(trial: Trial) -> Timing:
    trial.bench.stop_service()
    timing = _first_query(trial, {}, trials=1)
    trial.bench.start_service()
    return timing


def _throughput(trial: Trial, settings: Settings, clients: int) -> Timing:
    """The time for each query while clients send it without pause: the inverse of throughput."""

    def send(deadline: float, connection: Connection) -> list[Result]:
        results = [connection.run(trial.case.sql)]
        while time.perf_counter() < deadline:
            results.append(connection.run(trial.case.sql))
        return results

    def measure(connections: list[Connection]) -> Timing:
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(partial(send, 0), connections))
            start = time.perf_counter()
            sent = pool.map(partial(send, start + CLIENT_SECONDS), connections)
            answers = [result.rows for results in sent for result in results]
            seconds = time.perf_counter() - start
        if not all(same_answer(trial.case.sql, answers[0], a) for a in set(map(tuple, answers))):
            return Timing(problem="the clients got different answers")
        return Timing(seconds / len(answers), answers[0])

    timeout = trial.bench.timeout * clients
    with ExitStack() as stack:
        first, *others = (stack.enter_context(closing(Connection())) for _ in range(clients))
        for other in others:
            stack.enter_context(other.using({**settings, "statement_timeout": f"{timeout}s"}))
        run = partial(within, first, settings, timeout, partial(measure, [first, *others]))
        timing = watched(trial, settings, run)
    return replace(timing, seconds=timing.seconds / clients) if timing.timed_out else timing


def _streamed_throughput(trial: Trial, clients: int) -> Timing:
    with trial.bench.streaming():
        return _on_gpu(_throughput(trial, GPU, clients), resident=False)


def _stock(trial: Trial, all_cores: bool) -> Timing | None:
    wordings = trial.case.stock
    return trial.as_peer(wordings, best_plan(trial, wordings or [trial.case.sql], all_cores))


def _ours_on_all_cores(trial: Trial, settings: Settings) -> Timing:
    with workers_forced(trial):
        return _ours(trial, {**settings, **ALL_CORES})


def duckdb(trial: Trial) -> Timing | None:
    wordings = trial.case.duckdb or [trial.case.sql]
    if not trial.bench.duckdb or "gpucol." in wordings[0]:
        return None
    timing = fastest(trial.bench.duckdb.time(sql, trial.bench.timeout) for sql in wordings)
    return trial.as_peer(trial.case.duckdb, timing)


def plain(trial: Trial) -> Timing:
    return replace(trial.time(trial.case.plain, OFF, trial.bench.timeout), rows=None)


def link(trial: Trial) -> Timing | None:
    bench = trial.bench
    return Timing(bench.size_of(*trial.case.tables) / bench.card.link) if bench.card else None


def card(trial: Trial) -> Timing | None:
    size = trial.bench.connection.value("SELECT sum(bytes) FROM gpucol.resident")
    return Timing(int(size) / trial.bench.card.memory) if trial.bench.card and size else None


def memory(trial: Trial) -> Timing:
    return Timing(trial.bench.size_of(*trial.case.tables) / trial.bench.host_rate)


# docs/testing.md says what each one means.  One that returns None does not apply.
WAYS: dict[str, Callable[[Trial], Timing | None]] = {
    "streamed": streamed,
    "default": default,
    "resident": resident,
    "cpu": lambda trial: _ours(trial, CPU, trial.slow_timeout),
    "off": lambda trial: best_plan(trial, [trial.case.sql], all_cores=False),
    "stock": partial(_stock, all_cores=False),
    "default_all": partial(_ours_on_all_cores, settings={}),
    "cpu_all": partial(_ours_on_all_cores, settings=CPU),
    "off_all": lambda trial: best_plan(trial, [trial.case.sql], all_cores=True),
    "stock_all": partial(_stock, all_cores=True),
    "duckdb": duckdb,
    "plain": plain,
    "link": link,
    "card": card,
    "memory": memory,
    "loading": loading,
    "next": lambda trial: _on_gpu(_ours(trial, GPU, once=True), resident=True),
    "cursor": lambda trial: _warm(_through_cursor(trial), {}),
    "streamed_cursor": lambda trial: streamed(_through_cursor(trial)),
    "connect": partial(_first_query, settings={}),
    "connect_off": partial(_first_query, settings=OFF),
    "cold": cold,
    "default_x1": partial(_throughput, settings={}, clients=1),
    "default_x8": partial(_throughput, settings={}, clients=8),
    "streamed_x1": partial(_streamed_throughput, clients=1),
    "streamed_x8": partial(_streamed_throughput, clients=8),
}
