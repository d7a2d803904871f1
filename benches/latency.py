"""What a person waits for on a small table."""

import os
import statistics
import subprocess
import time

from jupyter_client.manager import KernelManager
from measure import BINARY, Repl, report, run, seconds

COMPARE = "compare sex ~ bill_depth_mm + body_mass_g"


def wait_for_prompt() -> None:
    with Repl():
        pass


def start() -> None:
    report("launch to prompt", 1e3 * seconds(wait_for_prompt, 11), "ms", "< 50")
    job = f'load penguins; {COMPARE}; plot boundary to="boundary.png" replace=true'
    report("launch, load penguins, compare, boundary PNG", 1e3 * seconds(lambda: run(job), 11), "ms", "< 250")


def kernel_manager() -> KernelManager:
    """A manager of the kernel, which it installs under the current folder."""
    subprocess.run([BINARY, "kernel", "install", "--prefix", "."], check=True, capture_output=True)
    os.environ["JUPYTER_PATH"] = os.path.abspath("share/jupyter")
    return KernelManager(kernel_name="logitlab")


def kernel() -> None:
    launches = []
    for attempt in range(7):
        manager, start = kernel_manager(), time.perf_counter()
        manager.start_kernel()
        client = manager.client()
        client.start_channels()
        client.kernel_info(reply=True, timeout=30)
        launches.append(time.perf_counter() - start)
        if attempt < 6:
            client.stop_channels()
            manager.shutdown_kernel()
    report("kernel: launch to kernel_info", 1e3 * statistics.median(launches), "ms", "< 200")
    client.wait_for_ready()

    def cell(code: str, repeats: int) -> float:
        def execute() -> None:
            assert client.execute_interactive(code, output_hook=lambda _: None)["content"]["status"] == "ok"

        return seconds(execute, repeats)

    cell("load penguins", 1)
    report("kernel: a compare cell on penguins", 1e3 * cell(COMPARE, 21), "ms", "< 50")
    report("kernel: the first Rust statement", cell("let a = 1;", 1), "s")
    report("kernel: a warm Rust statement", cell("rust a + 1", 5), "s", "< 1")
    client.stop_channels()
    manager.shutdown_kernel()
