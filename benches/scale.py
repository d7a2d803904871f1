"""Large tables: every verb beside one fit, each interface, growth with the rows, and reading CSV."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import polars as pl
from latency import kernel_manager
from measure import ROOT, Repl, added_memory, frame, loading, report, run, seconds, statement_seconds, table

FIT = "fit logistic y ~ . se=false"
VERBS = {
    "predict m": 1,
    "evaluate m": 2,
    "fit logistic y ~ .": 3,
    'plot boundary m to="p.png" replace=true': 3,
    'plot roc m to="p.png" replace=true': 3,
    "describe": 6,
    "compare y ~ .": 12,
}


def verbs() -> None:
    load = loading(frame(*table(1_000_000, 30)))
    fit = statement_seconds(f"{load}; {FIT}", 7)
    report(f"{FIT} on 1,000,000 x 30", 1e3 * fit, "ms")
    for statement, target in VERBS.items():
        taken = statement_seconds(f"{load}; m = {FIT}; {statement}", 5)
        report(f"{statement.split(' to=')[0]}: {1e3 * taken:.0f} ms", taken / fit, "fits", f"<= {target}")


def interfaces() -> None:
    """The REPL and the kernel are timed from outside, from sending a statement to having its output."""
    for rows in (1_000, 1_000_000):
        load = loading(frame(*table(rows, 30)))
        library = ["cargo", "bench", "--quiet", "--manifest-path", str(ROOT / "Cargo.toml"), "--bench", "library", "--"]
        calls = json.loads(subprocess.run([*library, os.path.abspath("t.parquet")], stdout=subprocess.PIPE).stdout)
        manager = kernel_manager()
        manager.start_kernel()
        client = manager.client()
        client.start_channels()
        client.wait_for_ready()
        with Repl() as repl:

            def cell(code: str) -> None:
                client.execute_interactive(code, output_hook=lambda _: None)  # noqa: B023

            cell(load)
            repl.enter(load)
            for statement, library_seconds in zip((FIT, "compare y ~ ."), calls, strict=True):
                times = {
                    "library": library_seconds,
                    "script": statistics.median(value["seconds"] for value in run(load + f"; {statement}" * 11)[1:]),
                    "REPL": seconds(lambda: repl.enter(statement), 11),  # noqa: B023
                    "kernel": seconds(lambda: cell(statement), 11),  # noqa: B023
                }
                shown = ", ".join(f"{name} {1e3 * taken:.1f} ms" for name, taken in times.items())
                print(f"{statement} on {rows:,} x 30: {shown}", flush=True)
        client.stop_channels()
        manager.shutdown_kernel()


def growth() -> None:
    for rows in (1_000_000, 10_000_000):
        load = loading(frame(*table(rows, 30)))
        for statement in ("fit logistic y ~ .", "fit lda y ~ .", "compare y ~ ."):
            taken, added = statement_seconds(f"{load}; {statement}"), added_memory(load, statement)
            share = 100 * added / (rows * 31 * 8 / 2**20)
            report(f"{statement} on {rows:,} x 30: {1e3 * taken:.0f} ms, and adds", share, "%", "< 25")


def csv() -> None:
    data = frame(*table(900_000, 14)).with_columns(kind=pl.format("kind {}", pl.int_range(900_000) % 7))
    text = data.write_csv(float_precision=4)
    header, body = text.split("\n", 1)
    for copies in (1, 10):
        path = Path("t.csv")
        path.write_text(f"{header}\n{body * copies}")
        ours, size = statement_seconds('load "t.csv"', 5), path.stat().st_size / 1e6
        theirs = statistics.median(polars_seconds() for _ in range(5))
        what = f"load {size:.0f} MB of CSV: {ours:.2f} s against Polars' {theirs:.2f} s"
        report(what, ours / theirs, "x", "< 1.25" if copies == 1 else "")
        report(f"load {size:.0f} MB of CSV: peak memory", added_memory("load iris", 'load "t.csv"'), "MB")


def polars_seconds() -> float:
    """Polars' own reader, in a fresh process as logitlab's is."""
    timed = "import polars, time; t = time.perf_counter(); polars.read_csv('t.csv'); print(time.perf_counter() - t)"
    return float(subprocess.run([sys.executable, "-c", timed], stdout=subprocess.PIPE, check=True).stdout)
