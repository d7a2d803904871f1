"""Ways to run and time the release binary, and seeded tables to give it."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# These pin OpenBLAS to an older kernel, which would flatter logitlab.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("LOGITLAB") or str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/logitlab")
Array = np.typing.NDArray[Any]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(script: str) -> list[dict[str, Any]]:
    """The values that a script shows, from a fresh process."""
    done = subprocess.run([BINARY, "--json", "-c", script], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{script}: {done.stdout[-300:]}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def statement_seconds(script: str, repeats: int = 3) -> float:
    """The median time of a script's last statement, each time in a fresh process."""
    return statistics.median(float(run(script)[-1]["seconds"]) for _ in range(repeats))


def added_memory(setup: str, statement: str) -> tuple[float, float]:
    """Resident megabytes after `setup`, and how far the peak rises above that during `statement`. Linux only."""
    import pty

    terminal, far_end = pty.openpty()
    with subprocess.Popen([BINARY, "--json"], stdin=far_end, stdout=subprocess.PIPE, stderr=far_end, env={**os.environ, "TERM": "dumb", "LOGITLAB_HISTORY": "history"}) as process:

        def after(line: str, field: str) -> float:
            os.write(terminal, f"{line}\n".encode())
            assert process.stdout
            next(line for line in process.stdout if b'"seconds"' in line)
            status = Path(f"/proc/{process.pid}/status").read_text()
            return float(status.split(f"{field}:")[1].split()[0]) / 1024

        resident = after(setup, "RssAnon")
        base = after("vars", "VmRSS")
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
        peak = after(statement, "VmHWM")
        process.kill()
    return resident, peak - base


def table(rows: int, columns: int, classes: int = 2, seed: int = 0) -> tuple[Array, Array]:
    """Correlated normal inputs, and labels drawn from a softmax model."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((columns, rows))
    for j in range(1, columns):
        x[j] = 0.5 * x[j - 1] + np.sqrt(0.75) * x[j]
    scores = x.T @ random.standard_normal((columns, classes)) * 1.5 / np.sqrt(columns)
    return np.ascontiguousarray(x.T), (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def frame(x: Array, y: Array) -> pl.DataFrame:
    return pl.DataFrame(x, schema=[f"x{j}" for j in range(x.shape[1])], orient="row").with_columns(y=y)


def loading(data: pl.DataFrame) -> str:
    """Writes a table into the current folder, and gives the statement that loads it."""
    data.write_parquet("t.parquet", compression="uncompressed")
    return 'load "t.parquet"'


def report(what: str, value: float, unit: str, target: str = "") -> None:
    print(f"{what:64} {value:9.4g} {unit:4} {target and f'(target {target})'}", flush=True)
