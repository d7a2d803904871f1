"""Exports as their readers meet them: pages in Chromium, and notebooks under nbconvert. Needs chromium and pandoc."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from playwright.sync_api import sync_playwright
from test_jupyter import BINARY, COMPARE, ROOT

PHONE = 390
DESKTOP = 1200
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LONG_WORD = "measurement_" * 12
LONG_SUM = " + ".join(f"w_{{{i}}} x_{{{i}}}" for i in range(14))
WIDE_PROSE = f"""# {LONG_WORD}

Inline, $z = {LONG_SUM}$, then $\\sigma(z)$, `{LONG_WORD}` and a display:

$$z = {LONG_SUM}$$

|{" a heading |" * 9}
|{"---|" * 9}
|{" something |" * 9}

```
{LONG_WORD}
```
"""
ANIMATION = "fit logistic sex ~ bill_depth_mm + body_mass_g solver=gd steps=20; plot boundary animate=true"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def square(side, content=""):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}">{content}</svg>'


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(self, *command):
        environment = {**os.environ, "JUPYTER_PATH": str(self.folder / "share/jupyter")}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def export(self, cells, name):
        nbformat.write(new_notebook(cells=cells), self.folder / "source.ipynb")
        self.run_program(BINARY, "run", "source.ipynb", "--out", name)
        return self.folder / name


class Pages(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"),
            args=QUIET_FLAGS,
            # Chromium cannot start its sandbox as root.
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )
        cls.addClassCleanup(cls.browser.close)

    def visit(self, path, width=PHONE, theme="light"):
        page = self.browser.new_page(viewport={"width": width, "height": 800}, color_scheme=theme, offline=True)
        self.addCleanup(page.close)
        self.requests = []
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(path.as_uri())
        return page

    def show(self, *cells, **options):
        return self.visit(self.export(list(cells), "page.html"), **options)

    def assert_fits(self, page):
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), PHONE)

    def test_wide_content_fits_a_phone_and_all_of_it_can_be_reached(self):
        page = self.show(
            new_markdown_cell(WIDE_PROSE),
            new_raw_cell(LONG_WORD),
            new_code_cell(f"{COMPARE}; plot boundary; help fit"),
            new_code_cell(f"derive {LONG_WORD} as body_mass_g; fit lda sex ~ {LONG_WORD}"),
        )
        self.assert_fits(page)
        # Nothing can scroll to what hangs over the left edge.
        self.assertGreaterEqual(min(part.bounding_box()["x"] for part in page.locator("math > *, table").all()), 0)

    def test_the_walkthroughs_fit_a_phone(self):
        for path in sorted(ROOT.glob("notebooks/[0-9]*.ipynb")):
            with self.subTest(path.name):
                prose = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "markdown"]
                page = self.visit(self.export(prose, f"{path.stem}.html"))
                self.assert_fits(page)
                self.assertNotIn("nbsp", page.inner_text("body"))

    def test_an_edge_is_shaded_only_while_it_hides_something(self):
        def is_shaded(box):
            picture = box.screenshot()
            return picture != box.screenshot(style=":root { --shade: transparent !important }")

        path = self.export([new_markdown_cell(WIDE_PROSE), new_code_cell(COMPARE)], "page.html")
        for theme in ["light", "dark"]:
            page = self.visit(path, theme=theme)
            for box in [".math-block", ".prose div:has(> table)", ".output div:has(> table)"]:
                self.assertTrue(is_shaded(page.locator(box).first), box)
            page.set_viewport_size({"width": DESKTOP, "height": 800})
            self.assertFalse(is_shaded(page.locator(".output div:has(> table)").last))

    def test_equations_have_spaces_and_signs_but_no_markup(self):
        page = self.show(new_markdown_cell(r"$a~b\ c \mathbf{d~e}$ $\text{x<y}<z$ $\operatorname{<b>f</b>}$"))
        spaced, signs = page.locator("math").all()
        self.assertEqual(spaced.text_content(), "abc𝐝𝐞")
        self.assertEqual([space.bounding_box()["width"] > 3 for space in spaced.locator("mspace").all()], [True] * 3)
        self.assertEqual(signs.text_content(), "x<y<z")
        self.assertEqual(page.locator("b").count(), 0)

    def test_pasted_images_are_kept_and_nothing_is_fetched_or_run(self):
        self.run_program(BINARY, "-c", f'{COMPARE}; plot roc to="beside.png"')
        png = base64.encodebytes((self.folder / "beside.png").read_bytes()).decode()
        active = square(30, '<script>top.document.title = "ran"</script><image href="beside.png"/>')
        cell = new_markdown_cell(
            f"![a](attachment:my%20caf%C3%A9%20(1).png) ![b](data:image/svg+xml;base64,{encoded(square(20))})\n\n"
            "![c](attachment:active.svg) ![outside](beside.png) ![](attachment:gone.png)\n\n"
            '<div><img src="attachment:my café (1).png" width=50 onload="document.title = 1">'
            '<img src="beside.png"></div>'
        )
        cell.attachments = {"my café (1).png": {"image/png": png}, "active.svg": {"image/svg+xml": active}}
        page = self.show(cell)
        widths = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
        self.assertEqual(widths, [[800, PHONE - 32], [20, 20], [30, 30], [800, 50]])
        self.assertEqual([url for url in self.requests if not url.startswith("data:")], [page.url])
        self.assertEqual(page.locator("script, [onload]").count(), 0)
        self.assertEqual(page.title(), "logitlab")
        self.assertEqual(page.get_by_text("outside").get_attribute("href"), "beside.png")
        self.assertIn('<img src="beside.png">', page.inner_text("body"))

    def test_plot_text_stays_inside_in_a_wider_font(self):
        plots = f'{COMPARE}; plot boundary; plot calibration; plot coef title="{LONG_WORD}"'
        page = self.show(new_code_cell(plots), width=DESKTOP)
        page.add_style_tag(content="text { font-family: Verdana, 'DejaVu Sans', monospace }")
        clipped = page.locator("svg text").evaluate_all("""texts => texts.filter(text => {
            const own = text.getBoundingClientRect(), plot = text.ownerSVGElement.getBoundingClientRect();
            return own.width > 0 && (own.left < plot.left || own.right > plot.right);
        }).map(text => text.textContent)""")
        self.assertEqual(page.locator("svg").count(), 3)
        self.assertEqual(clipped, [])

    def test_a_notebooks_animation_moves(self):
        notebook = json.loads(self.export([new_code_cell(f"load penguins; {ANIMATION}")], "moving.ipynb").read_text())
        path = self.folder / "output.html"
        path.write_text(notebook["cells"][0]["outputs"][-1]["data"]["text/html"])
        image = self.visit(path).locator("img")
        first = image.screenshot()
        self.assertTrue(any(image.screenshot() != first for _ in range(100)))


class Latex(InFolder):
    def assert_converts(self, name):
        done = self.run_program(sys.executable, "-m", "nbconvert", "--to", "latex", "--log-level=WARN", name)
        self.assertEqual(done.stderr, "")
        latex = (self.folder / name).with_suffix(".tex").read_text()
        images = re.findall(r"\\adjustimage\{.*\}\{(.*\.png)\}", latex)
        self.assertEqual([(self.folder / image).read_bytes()[1:4] for image in images], [b"PNG"] * 2)
        # R's lexer takes this for a string.
        self.assertIn(r"\PY{l+s}{Two inputs", latex)

    def test_an_exported_notebook_converts_without_warnings(self):
        script = f'note "# Sex"; {COMPARE}; plot roc title="Two inputs"; {ANIMATION}; export "work.ipynb"'
        self.run_program(BINARY, "-c", script)
        self.assert_converts("work.ipynb")

    def test_a_notebook_that_the_kernel_ran_converts_without_warnings(self):
        self.run_program(BINARY, "kernel", "install", "--prefix", ".")
        slow = "load wdbc; fit logistic diagnosis ~ . solver=gd steps=20000"
        cells = [new_code_cell(f'{COMPARE}; plot roc title="Two inputs"; {ANIMATION}'), new_code_cell(slow)]
        nbformat.write(new_notebook(cells=cells), self.folder / "work.ipynb")
        execute = ["--to", "notebook", "--execute", "--inplace", "--ExecutePreprocessor.kernel_name=logitlab"]
        self.run_program(sys.executable, "-m", "nbconvert", *execute, "work.ipynb")
        self.assert_converts("work.ipynb")
