"""Ways to run and time the release binary, and seeded tables to give it."""

import json
import os
import pty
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
BINARY = os.environ.get("LOGITLAB") or str(
    Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/logitlab"
)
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


class Repl(subprocess.Popen[bytes]):
    """The REPL in a pseudo-terminal, started and waiting at its prompt."""

    def __init__(self) -> None:
        self.terminal, far_end = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "LOGITLAB_HISTORY": "history", "LOGITLAB_GRAPHICS": "text"}
        super().__init__([BINARY], stdin=far_end, stdout=far_end, stderr=far_end, env=environment)
        os.close(far_end)
        self.enter(None)

    def enter(self, line: str | None) -> None:
        """Pastes a line and waits for the next prompt, which the editor starts by switching bracketed paste on."""
        if line:
            os.write(self.terminal, f"\x1b[200~{line}\x1b[201~\r".encode())
        shown = b""
        while "»".encode() not in shown.partition(b"\x1b[?2004h")[2]:
            shown += os.read(self.terminal, 65536)

    def megabytes(self, field: str) -> float:
        return float(Path(f"/proc/{self.pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.wait()
        os.close(self.terminal)


def added_memory(setup: str, statement: str) -> float:
    """How many megabytes the peak rises during `statement`, above what is resident after `setup`. Linux only."""
    with Repl() as repl:
        repl.enter(setup)
        resident = repl.megabytes("VmRSS")
        Path(f"/proc/{repl.pid}/clear_refs").write_text("5")
        repl.enter(statement)
        return repl.megabytes("VmHWM") - resident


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


def loading(data: pl.DataFrame, row_group: int | None = None) -> str:
    """Writes a table into the current folder, and gives the statement that loads it."""
    data.write_parquet("t.parquet", compression="uncompressed", row_group_size=row_group)
    return 'load "t.parquet"'


def report(what: str, value: float, unit: str, target: str = "") -> None:
    print(f"{what:64} {value:9.4g} {unit:4} {target and f'(target {target})'}", flush=True)
