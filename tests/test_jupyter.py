"""The kernel and exported notebooks, under Jupyter's own tools. Run: benches/python -m unittest discover tests"""

import json
import os
import queue
import subprocess
import tempfile
import unittest
from pathlib import Path

import jupyter_kernel_test
import nbclient
import nbformat
from jupyter_client.manager import start_new_kernel

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("LOGITLAB") or str(
    Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/logitlab"
)
SCRATCH = tempfile.TemporaryDirectory()
COMPARE = "load penguins; compare sex ~ bill_depth_mm + body_mass_g"
ENDLESS = "load wdbc; fit logistic diagnosis ~ . solver=gd steps=10000000"


def logitlab(*arguments):
    return subprocess.run([BINARY, *arguments], check=True, capture_output=True, text=True).stdout


def setUpModule():
    os.chdir(SCRATCH.name)
    logitlab("kernel", "install", "--prefix", SCRATCH.name)
    os.environ["JUPYTER_PATH"] = f"{SCRATCH.name}/share/jupyter"


def tearDownModule():
    os.chdir(ROOT)
    SCRATCH.cleanup()


class Protocol(jupyter_kernel_test.KernelTests):
    kernel_name = language_name = "logitlab"
    file_extension = ".lab"
    code_hello_world = 'rust println!("hello, world");'
    completion_samples = [{"text": "comp", "matches": {"compare"}}, {"text": "fit logi", "matches": {"logistic"}}]
    complete_code_samples = ["load iris", "", "fit lda y ~ .", "rust 1 + 1"]
    incomplete_code_samples = ["fit lda y ~ a +", "filter (a > 1", 'note "open', "fn f() {"]
    invalid_code_samples = ["filter a > > 1", "1 + 1"]
    code_generate_error = "load nothing"
    code_execute_result = [
        {
            "code": "help iris",
            "result": "iris: 150 flowers of 3 species. From Fisher; UCI Machine Learning Repository (CC BY 4.0).",
        }
    ]
    code_display_data = [{"code": 'note "*a*"', "mime": "text/markdown"}]
    code_history_pattern = "help i?is*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "compare"


class Kernel(unittest.TestCase):
    def setUp(self):
        self.manager, self.client = start_new_kernel(kernel_name="logitlab")
        self.addCleanup(self.manager.shutdown_kernel)
        self.addCleanup(self.client.stop_channels)

    def run_cell(self, code, on_message=lambda message: None):
        messages = []
        reply = self.client.execute_interactive(
            code, timeout=120, output_hook=lambda m: (messages.append(m), on_message(m))
        )
        return reply["content"], [m["content"] for m in messages if m["msg_type"] not in ("status", "execute_input")]

    def test_tables_plots_and_errors(self):
        _, outputs = self.run_cell(f"{COMPARE}; plot boundary")
        self.assertIn("<table", outputs[1]["data"]["text/html"])
        self.assertEqual(set(outputs[2]["data"]), {"image/svg+xml", "image/png", "text/plain"})
        reply, _ = self.run_cell("evaluate ldaa")
        self.assertIn("^^^^", reply["traceback"][-1])

    def test_cursors_count_code_points(self):
        self.run_cell(COMPARE)
        code = 'note "🐧é"; fit lda sex ~ flip + year'
        reply = self.client.complete(code, code.index(" + "), reply=True, timeout=60)["content"]
        self.assertEqual(
            (reply["matches"], code[reply["cursor_start"] : reply["cursor_end"]]), (["flipper_length_mm"], "flip")
        )

    def test_progress_and_an_interrupt_that_keeps_variables(self):
        self.run_cell(COMPARE)

        def interrupt_at_progress(message):
            if message["msg_type"] == "update_display_data" and message["content"]["data"]:
                self.manager.interrupt_kernel()

        reply, outputs = self.run_cell(ENDLESS, interrupt_at_progress)
        self.assertEqual(reply["ename"], "Interrupted")
        self.assertIn("<progress", outputs[1]["data"]["text/html"])
        self.assertIn("bill_depth_mm", self.run_cell("logistic")[1][0]["data"]["text/plain"])

    def test_a_wrong_signature_is_ignored(self):
        session = self.client.session
        key, session.key = session.key, b"wrong"
        self.client.execute("load iris")
        self.client.shutdown()
        with self.assertRaises(queue.Empty):
            self.client.get_shell_msg(timeout=0.5)
        session.key = key
        self.assertIn("no variables", self.run_cell("vars")[1][0]["data"]["text/plain"])

    def test_restart_and_shutdown_while_busy(self):
        self.client.execute(ENDLESS)
        process = self.manager.provisioner.process
        self.manager.restart_kernel()
        self.assertEqual(process.returncode, 0)
        self.client.wait_for_ready(timeout=60)
        self.assertEqual(self.run_cell("df")[0]["status"], "error")

    def test_plain_rust_survives_errors_and_interrupts(self):
        self.run_cell("load iris\nlet answer = 42;")
        self.assertIn("^", self.run_cell('rust answer + "one"')[0]["evalue"])
        self.assertIn("boom", self.run_cell('rust panic!("boom");')[0]["evalue"])
        self.assertIn("invalid digit", self.run_cell('rust "x".parse::<i32>()?')[0]["evalue"])
        self.assertEqual(self.run_cell("%%rust\nlet more = answer\n  + 1;\nmore")[1][-1]["text"], "43\n")
        reply, _ = self.run_cell(
            "rust loop {}", lambda m: m["msg_type"] == "update_display_data" and self.manager.interrupt_kernel()
        )
        self.assertEqual(reply["ename"], "Interrupted")
        self.assertEqual(self.run_cell("df; rust 1 + 1")[1][-1]["text"], "2\n")


class SavedWork(unittest.TestCase):
    def test_an_export_is_valid_and_gives_the_same_outputs_again(self):
        logitlab("-c", f'note "# Penguins"; {COMPARE}; plot boundary; export "work.ipynb"')
        saved = nbformat.read("work.ipynb", as_version=nbformat.NO_CONVERT)
        nbformat.validate(json.loads(Path("work.ipynb").read_text()))
        self.assertEqual([cell.cell_type for cell in saved.cells], ["markdown", "code", "code", "code"])
        again = nbclient.NotebookClient(nbformat.read("work.ipynb", as_version=4), timeout=120).execute()

        # A slow machine leaves an emptied progress bar behind.
        def outputs(notebook):
            return [[output for output in cell.get("outputs", []) if output.get("data")] for cell in notebook.cells]

        self.assertEqual(outputs(again), outputs(saved))

    def test_without_a_toolchain_only_rust_fails(self):
        script = "load iris; fit lda species ~ .; rust 1"
        done = subprocess.run(
            [BINARY, "-c", script], env={"PATH": "", "HOME": SCRATCH.name}, capture_output=True, text=True
        )
        self.assertIn("log-likelihood", done.stdout)
        self.assertIn("rustup.rs", done.stderr)
