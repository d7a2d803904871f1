"""The kernel and exported notebooks, under Jupyter's own tools. Run: benches/python -m unittest discover tests"""

import contextlib
import json
import os
import queue
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import jupyter_kernel_test
import nbclient
import nbformat
import zmq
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
    os.environ["XDG_DATA_HOME"] = f"{SCRATCH.name}/data"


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


class KernelCase(unittest.TestCase):
    def start(self, **environment):
        self.manager, self.client = start_new_kernel(kernel_name="logitlab", env=os.environ | environment)
        self.addCleanup(self.manager.shutdown_kernel)
        self.addCleanup(self.client.stop_channels)

    def send(self, code, **metadata):
        """Sends a cell with metadata, as JupyterLab does."""
        request = self.client.session.msg("execute_request", {"code": code, "silent": False}, metadata=metadata)
        self.client.shell_channel.send(request)
        return request["header"]["msg_id"]

    def reply_to(self, request):
        while (reply := self.client.get_shell_msg(timeout=120))["parent_header"]["msg_id"] != request:
            pass
        return reply["content"]

    def outputs_of(self, request, on_message=lambda message: None):
        """What the cell shows in the end."""
        outputs = []
        while True:
            message = self.client.get_iopub_msg(timeout=60)
            if message["parent_header"].get("msg_id") != request:
                continue
            on_message(message)
            if message["content"].get("execution_state") == "idle":
                return outputs
            if message["msg_type"] == "clear_output":
                outputs.clear()
            elif message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
                outputs.append(message["content"])

    def run_cell(self, code, on_message=lambda message: None, **metadata):
        request = self.send(code, **metadata)
        outputs = self.outputs_of(request, on_message)
        return self.reply_to(request), outputs

    def subscriber(self, **options):
        """A second client of the kernel's broadcasts."""
        socket = zmq.Context.instance().socket(zmq.SUB)
        self.addCleanup(socket.close, 0)
        for name, value in options.items():
            setattr(socket, name, value)
        socket.subscribe(b"")
        socket.connect(f"tcp://{self.manager.ip}:{self.manager.iopub_port}")
        return socket


class Kernel(KernelCase):
    def setUp(self):
        self.start()

    def test_tables_plots_and_errors(self):
        _, outputs = self.run_cell(f"{COMPARE}; plot boundary")
        self.assertIn("<table", outputs[1]["data"]["text/html"])
        self.assertEqual(set(outputs[2]["data"]), {"text/html", "image/png", "text/plain"})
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

        bars = []

        def interrupt_at_progress(message):
            if message["msg_type"] == "update_display_data" and " of " in message["content"]["data"]["text/plain"]:
                bars.append(message["content"]["data"]["text/html"])
                self.manager.interrupt_kernel()

        reply, outputs = self.run_cell(ENDLESS, interrupt_at_progress)
        self.assertEqual(reply["ename"], "Interrupted")
        self.assertEqual(reply["evalue"], "interrupted; the first statement ran, and the rest changed nothing")
        self.assertIn("<progress", bars[0])
        table, error = outputs
        self.assertIn("569 rows", table["data"]["text/plain"])
        self.assertEqual(error["ename"], "Interrupted")
        reply, outputs = self.run_cell(ENDLESS.split(";")[1], interrupt_at_progress)
        self.assertEqual((reply["evalue"], len(outputs)), ("interrupted; nothing was changed", 1))
        self.assertIn("bill_depth_mm", self.run_cell("logistic")[1][0]["data"]["text/plain"])

    def test_cells_skipped_after_an_error_get_no_number(self):
        failing, skipped = self.send(ENDLESS), self.send("load iris")
        self.outputs_of(failing, lambda m: m["msg_type"] == "execute_result" and self.manager.interrupt_kernel())
        self.assertEqual(self.reply_to(failing)["execution_count"], 1)
        self.assertEqual(self.reply_to(skipped), {"status": "aborted"})
        self.assertEqual(self.run_cell("vars")[0]["execution_count"], 2)

    def test_a_client_that_stops_reading_holds_up_nobody(self):
        suspended = self.subscriber(rcvhwm=1, rcvbuf=1024)
        while not suspended.poll(100):
            self.run_cell("vars")
        # Each cell is broadcast, so these are far more than the system buffers for one connection.
        for _ in range(30):
            self.assertIn("no variables", self.run_cell(f"vars # {'x' * 500_000}")[1][0]["data"]["text/plain"])
        with self.manager.connect_hb() as heartbeat:
            heartbeat.send(b"ping")
            self.assertTrue(heartbeat.poll(60_000))

    def test_a_cell_sent_straight_after_a_restart_keeps_its_output(self):
        # Jupyter's server has a subscriber of its own, which may be the first to come back.
        self.subscriber(reconnect_ivl=5)
        for _ in range(5):
            self.manager.restart_kernel()
            self.assertIn("no variables", self.run_cell("vars")[1][0]["data"]["text/plain"])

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


class LiveNotebook(KernelCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(tempfile.mkdtemp(dir=SCRATCH.name)))

    def save(self, name, **cells):
        """Saves a notebook with these ids and sources. A heading makes a cell Markdown."""
        make = {True: nbformat.v4.new_markdown_cell, False: nbformat.v4.new_code_cell}
        cells = [make[source.startswith("# ")](source, id=key) for key, source in cells.items()]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), name)

    def succeed(self, code, **metadata):
        reply, outputs = self.run_cell(code, **metadata)
        self.assertEqual(reply["status"], "ok", reply)
        return outputs[-1].get("text") or outputs[-1]["data"]["text/plain"]

    def test_an_export_holds_the_latest_run_of_each_cell(self):
        self.start()
        self.succeed("load iris", cellId="a")
        self.succeed("head; vars", cellId="b")
        self.succeed("describe", cellId="c")
        self.succeed("load wine; vars", cellId="a")
        self.succeed('export "work.lab"', cellId="d", deletedCells=["b"])
        self.assertEqual(Path("work.lab").read_text(), "load wine\nvars\ndescribe\n")

    def test_an_export_has_the_saved_notebooks_markdown_and_order(self):
        self.save("n.ipynb", title="# Flowers", a="load iris", b="head", why="# Why", c="vars", end="# The end")
        self.start(JPY_SESSION_NAME="course/n.ipynb")
        for key, code in [("a", "load iris"), ("c", "vars"), ("b", "head"), ("new", "describe"), ("a", "load iris")]:
            self.succeed(code, cellId=key)
        self.assertIn("as last saved", self.succeed('export "work.ipynb"', cellId="d"))
        cells = [(cell.cell_type, cell.source) for cell in nbformat.read("work.ipynb", as_version=4).cells]
        sources = ["# Flowers", "load iris", "head", "# Why", "vars", "# The end", "describe"]
        self.assertEqual(cells, [("markdown" if source[0] == "#" else "code", source) for source in sources])

    def test_an_export_that_lacks_the_markdown_says_how_to_get_it(self):
        self.save("n.ipynb", title="# Flowers", a="load iris", b='export "work.html"')
        self.save("other.ipynb", title="# Private", z="load iris")
        self.start(JPY_SESSION_NAME="other.ipynb")
        self.succeed("load iris", cellId="a")
        self.assertIn("lacks the notebook's Markdown", self.succeed('export "work.html"', cellId="b"))
        self.assertNotIn("Private", Path("work.html").read_text())
        Path("other.ipynb").unlink()
        advice = " ".join(self.succeed('export "work.html"', cellId="b").split())
        command = re.search(r"logitlab (run \S+ --out FILE.html)", advice)[1]
        logitlab(*command.replace("NOTEBOOK", "n").split())
        for page in ("FILE.html", "work.html"):
            self.assertIn("Flowers</h1>", Path(page).read_text())

    def test_restart_and_run_all_writes_the_outputs_again(self):
        cells = {
            "a": "load iris",
            "b": "m = fit lda species ~ petal_length + petal_width",
            "c": 'save m "m.json"; plot boundary m to="m.svg"; export "work.html"',
        }
        self.save("n.ipynb", **cells)
        self.start(JPY_SESSION_NAME=str(Path("n.ipynb").resolve()))
        for key, code in [*cells.items(), ("b", cells["b"].replace("lda", "qda")), ("c", cells["c"])]:
            self.succeed(code, cellId=key)
        edited = {name: Path(name).read_text() for name in ("m.json", "m.svg", "work.html")}
        self.manager.restart_kernel()
        for key, code in cells.items():
            self.succeed(code, cellId=key)
        for name, text in edited.items():
            self.assertNotEqual(Path(name).read_text(), text)
        nbclient.NotebookClient(nbformat.read("n.ipynb", as_version=4), kernel_name="logitlab").execute()

        Path("work.html").write_text("my own words")
        self.assertIn("has been changed", self.run_cell(cells["c"], cellId="c")[0]["evalue"])
        self.assertEqual(Path("work.html").read_text(), "my own words")

        self.save("other.ipynb", a="load iris")
        self.start(JPY_SESSION_NAME="other.ipynb")
        reply, _ = self.run_cell('load iris; m = fit qda species ~ .; save m "m.json"')
        self.assertIn("exists already", reply["evalue"])


class SavedWork(unittest.TestCase):
    def test_an_export_is_valid_and_gives_the_same_outputs_again(self):
        logitlab("-c", f'note "# Penguins"; {COMPARE}; plot boundary; export "work.ipynb"')
        saved = nbformat.read("work.ipynb", as_version=nbformat.NO_CONVERT)
        nbformat.validate(json.loads(Path("work.ipynb").read_text()))
        self.assertEqual([cell.cell_type for cell in saved.cells], ["markdown", "code", "code", "code"])
        again = nbclient.NotebookClient(nbformat.read("work.ipynb", as_version=4), timeout=120).execute()

        def outputs(notebook):
            return [cell.get("outputs") for cell in notebook.cells]

        self.assertEqual(outputs(again), outputs(saved))

    def test_without_a_toolchain_only_rust_fails(self):
        script = "load iris; fit lda species ~ .; rust 1"
        done = subprocess.run(
            [BINARY, "-c", script], env={"PATH": "", "HOME": SCRATCH.name}, capture_output=True, text=True
        )
        self.assertIn("log-likelihood", done.stdout)
        self.assertIn("rustup.rs", done.stderr)
