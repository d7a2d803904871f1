"""Checks logitlab as users get it, and the library in stock evcxr. It builds for many minutes, so CI leaves it out.

    benches/python tests/installed.py [git] [package] [evcxr]

`git` and `package` install the committed source with `cargo install --locked`, delete it, and run the main job, the
kernel and Rust code that reads a frame. `evcxr` runs notebooks/rust.ipynb under evcxr_jupyter, prints each cell's
time, and saves its outputs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbclient
import nbformat
from jupyter_client.manager import run_kernel

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
TARGET = Path(os.environ.setdefault("CARGO_TARGET_DIR", str(CACHE / "logitlab-target")))
RUST_JOB = """load penguins; m = fit lda sex ~ bill_depth_mm + body_mass_g
let table = lab::frame("df")?;
rust (table.height(), lab::model("m")?.classes().len())
part = rust table.head(Some(100))
fit logistic sex ~ body_mass_g
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check_installed(scratch):
    binary = str(scratch / "bin/logitlab")
    run(binary, "-c", 'load penguins; compare sex ~ bill_depth_mm + body_mass_g; plot boundary to="b.png"', cwd=scratch)
    assert (scratch / "b.png").read_bytes().startswith(b"\x89PNG")

    run(binary, "kernel", "install", "--prefix", scratch)
    os.environ["JUPYTER_PATH"] = str(scratch / "share/jupyter")
    with run_kernel(kernel_name="logitlab") as client:
        assert client.execute("load iris", reply=True, timeout=60)["content"]["status"] == "ok"

    # Two at once, which must share one build.
    jobs = [subprocess.Popen([binary, "--json", "-c", RUST_JOB], stdout=subprocess.PIPE, cwd=scratch) for _ in range(2)]
    for job in jobs:
        values = [json.loads(line) for line in job.communicate()[0].splitlines()]
        assert job.returncode == 0, values[-1]
        assert (values[3]["text"], values[-1]["data"], values[-1]["rows"]) == ("(344, 2)", "part", 94), values
        print("seconds of its Rust statements:", [round(value["seconds"], 1) for value in values[2:5]])


def git(scratch, source):
    run("cargo", "install", "--locked", "--root", scratch, "--git", source.as_uri(), "logitlab")
    shutil.rmtree(source)
    # Cargo keeps a checkout of its own, which must not be needed either.
    for checkout in Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob(f"git/*/{source.name}-*"):
        shutil.rmtree(checkout)
    check_installed(scratch)


def package(scratch, source):
    run("cargo", "package", "--locked", "--no-verify", cwd=source)
    run("tar", "xzf", max(TARGET.glob("package/logitlab-*.crate"), key=os.path.getmtime), cwd=scratch)
    shutil.rmtree(source)
    unpacked = next(scratch.glob("logitlab-[0-9]*"))
    run("cargo", "install", "--locked", "--root", scratch, "--path", unpacked)
    shutil.rmtree(unpacked)
    check_installed(scratch)


def evcxr(scratch, source):
    tools = CACHE / "logitlab-tools"
    if not (tools / "bin/evcxr_jupyter").exists():
        run("cargo", "install", "--locked", "--root", tools, "evcxr_jupyter@0.22.0")
    os.environ["JUPYTER_PATH"] = str(scratch)
    run(tools / "bin/evcxr_jupyter", "--install")
    notebook = nbformat.read(source / "notebooks/rust.ipynb", as_version=4)
    marks = [time.perf_counter()]

    def lap(label):
        marks.append(time.perf_counter())
        print(f"{marks[-1] - marks[-2]:8.2f} s  {label}")

    client = nbclient.NotebookClient(
        notebook,
        timeout=3600,
        startup_timeout=300,
        record_timing=False,
        resources={"metadata": {"path": str(source / "notebooks")}},
        on_notebook_start=lambda notebook: lap("launch to kernel_info"),
        on_cell_executed=lambda cell, **_: lap(cell.source.splitlines()[0]),
    )
    client.execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Cargo's progress says nothing about the library.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    assert "image/png" in notebook.cells[-1].outputs[0].data and "Verdict" in str(notebook.cells[-2].outputs)
    nbformat.write(notebook, ROOT / "notebooks/rust.ipynb")
    with run_kernel(kernel_name="rust") as client:
        for code in ["let a = 1;", "a + 1", "a + 2"]:
            lap("")
            client.execute(code, reply=True, timeout=300)
            lap(code)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["git", "package", "evcxr"]:
        with tempfile.TemporaryDirectory() as folder:
            run("git", "clone", "--quiet", ROOT, Path(folder) / "logitlab-source")
            {"git": git, "package": package, "evcxr": evcxr}[name](Path(folder), Path(folder) / "logitlab-source")
        print(f"{name}: passed")
