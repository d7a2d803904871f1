"""Workbooks and JSON as other programs write them: what a file has typed keeps its type."""

import datetime as dt
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import openpyxl
import pandas as pd
from test_jupyter import BINARY, ROOT


class TypedFiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def values(self, script):
        done = subprocess.run([BINARY, "--json", "-c", script], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def loaded(self, file, options=""):
        """The columns as pandas reads a saved copy, and the notes."""
        frame, _ = self.values(f'load "{file}" {options}; save df "copy.parquet" replace=true')
        table = pd.read_parquet(self.folder / "copy.parquet")
        return table.astype(object).where(table.notna(), None).to_dict("list"), " ".join(frame["notes"])

    def sheet(self, rows, merged=(), cells=(), options=""):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for area in merged:
            book.active.merge_cells(area)
        for address, value in cells:
            book.active[address] = value
        book.save(self.folder / "t.xlsx")
        return self.loaded("t.xlsx", options)

    def test_stored_numbers_keep_their_values_beside_decimal_commas(self):
        rows = [["dose", "mixed", "typed"], [1.125, 1.125, "1,5"], [2.375, "2,5", "2,25"], [3, "NA", "3,5"]]
        for options in ("", 'decimal=","'):
            columns, notes = self.sheet(rows, options=options)
            self.assertEqual(
                columns, {"dose": [1.125, 2.375, 3], "mixed": [1.125, 2.5, None], "typed": [1.5, 2.25, 3.5]}
            )
            self.assertIn("text read as numbers in mixed and typed", notes)

    def test_a_stored_number_does_not_settle_unclear_text(self):
        columns, notes = self.sheet([["x", "n"], [1.5, "1,250"], [2.5, "2,500"]])
        self.assertEqual(columns["n"], ["1,250", "2,500"])
        self.assertIn("two ways", notes)
        self.assertNotIn("read as numbers", notes)

    def test_codes_stay_text_and_dates_are_dates(self):
        rows = [
            ["zip", "card", "day", "n"],
            ["01234", "12345678901234567", dt.date(2024, 2, 1), "7"],
            [90210, "12345678901234568", "31/01/2024", "8"],
        ]
        columns, _ = self.sheet(rows)
        self.assertEqual((columns["zip"], columns["n"]), (["01234", "90210"], [7, 8]))
        self.assertEqual(columns["card"], ["12345678901234567", "12345678901234568"])
        self.assertEqual(columns["day"], [dt.date(2024, 2, 1), dt.date(2024, 1, 31)])
        self.assertEqual(self.sheet(rows, options='text=["n"]')[0]["n"], ["7", "8"])

    def test_the_advice_in_the_notes_works(self):
        self.sheet([["region", "zip", "x"], ["NA", "012", "NA"], ["EU", "034", 2]])
        self.assertEqual(
            self.loaded("t.xlsx", 'na=""')[0], {"region": ["NA", "EU"], "zip": ["012", "034"], "x": [None, 2]}
        )
        self.assertEqual(self.values('load "t.xlsx"; filter number(zip) == 12')[-1]["rows"], 1)

    def test_merged_cells_fill_the_table_but_not_its_title_or_footer(self):
        rows = [["Trial"], ["arm", "x", "z"], ["ctl", 1, 2], [None, 3], ["trt", 5, 6], [None, 7, 8], [], ["Source: us"]]
        columns, _ = self.sheet(rows, merged=["A1:C1", "A3:A4", "A5:A6", "B4:C4", "A8:C8"])
        self.assertEqual(columns, {"arm": ["ctl", "ctl", "trt", "trt"], "x": [1, 3, 5, 7], "z": [2, 3, 6, 8]})

    def test_merged_names_join_the_names_below_them(self):
        rows = [["g", "pre", None, "post"], [None, "x", "z", "x", "z"], ["a", 1, 2, 3, 4], ["b", 5, 6, 7, 9]]
        columns, _ = self.sheet(rows + rows[2:], merged=["A1:A2", "B1:C1", "D1:E1"])
        self.assertEqual(list(columns), ["g", "pre x", "pre z", "post x", "post z"])
        self.assertEqual(columns["post z"], [4, 9, 4, 9])

    def test_formulas_without_results_are_missing_and_noted(self):
        columns, notes = self.sheet([["x", "twice"], [1, "=A2*2"], [2, 4], [3, "=A4*2"]])
        self.assertEqual(columns["twice"], [None, 4, None])
        self.assertIn("2 formulas that no program has computed, starting at B2", notes)

    def test_stray_cells_are_skipped_and_cost_no_memory(self):
        rows = [["x", "y"], [1, "a"], [2, "b"], [3, "a"]]
        for address in ("XFD3", "A1048576", "XFD1048576"):
            columns, notes = self.sheet(rows, cells=[(address, "oops")])
            self.assertEqual(columns, {"x": [1, 2, 3], "y": ["a", "b", "a"]})
            self.assertIn(f"1 stray cell skipped ({address})", notes)
        # Even when it is kept, it needs no grid of 17 billion cells.
        with subprocess.Popen(
            [BINARY, "-c", 'load "t.xlsx" extras=true'], cwd=self.folder, stdout=subprocess.PIPE
        ) as run:
            _, status, usage = os.wait4(run.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), 400e6)

    def test_every_shape_of_json_that_pandas_writes(self):
        for name, target in (("iris", "species"), ("penguins", "sex")):
            table = pd.read_csv(ROOT / f"src/data/tables/{name}.csv")
            expected = self.values(f"load {name}; fit lda {target} ~ .")[-1]["coef"]
            texts = {"lists": json.dumps(table.to_dict("list")), "lines": table.to_json(orient="records", lines=True)}
            for orient in ("columns", "index", "split", "table", "records"):
                texts[orient] = table.to_json(orient=orient)
                texts[f"{orient}, labelled"] = table.rename(index="r{}".format).to_json(orient=orient, indent=2)
            for shape, text in texts.items():
                with self.subTest(table=name, shape=shape):
                    (self.folder / "t.json").write_text(text)
                    frame, model = self.values(f'load "t.json"; fit lda {target} ~ .')
                    self.assertEqual((frame["rows"], model["coef"]), (len(table), expected))
