"""What a person waits for on a small table, and what a fit costs in memory."""

import os
import pty
import subprocess

from measure import BINARY, added_memory, frame, loading, report, run, seconds, table

COMPARE = "compare sex ~ bill_depth_mm + body_mass_g"


def wait_for_prompt() -> None:
    terminal, far_end = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "LOGITLAB_HISTORY": "history"}
    with subprocess.Popen([BINARY], stdin=far_end, stdout=far_end, env=environment) as process:
        shown = b""
        while "»".encode() not in shown:
            shown += os.read(terminal, 4096)
        process.kill()


def start() -> None:
    report("launch to prompt", 1e3 * seconds(wait_for_prompt, 11), "ms", "< 50")
    job = f'load penguins; {COMPARE}; plot boundary to="boundary.png" replace=true'
    report("launch, load penguins, compare, boundary PNG", 1e3 * seconds(lambda: run(job), 11), "ms", "< 250")


def memory() -> None:
    load = loading(frame(*table(1_000_000, 50)))
    megabytes = 1_000_000 * 51 * 8 / 2**20
    for statement in ["fit logistic y ~ .", "fit lda y ~ .", "compare y ~ ."]:
        added = added_memory(load, statement)[1]
        report(f"memory added to 1,000,000 x 50 by {statement}", 100 * added / megabytes, "%", "< 25")
