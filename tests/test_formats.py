"""Files that other programs write: every column type of Polars and pandas, and workbooks."""

import datetime as dt
import decimal
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
from test_jupyter import BINARY, ROOT

NUMBERS, LABELS = [1, 2, 3, 4, 5, 6], ["a", "a", "b", "a", "b", "b"]
# The maximum of the logistic likelihood for those rows. No change of units or origin moves it.
LOG_LIK = -2.477986835


class Formats(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def values(self, script):
        done = subprocess.run([BINARY, "--json", "-c", script], cwd=self.folder, capture_output=True, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def check_columns(self, file, usable, carried):
        load = f'load "{file}"'
        self.assertEqual(
            self.values(f'{load}; describe; filter y == "a"; split; save df "copy.parquet" replace=true')[-1]["kind"],
            "text",
        )
        for name in usable:
            with self.subTest(file=file, column=name):
                model = self.values(
                    f'{load}; select {name}, y; save df "copy.csv" replace=true; fit logistic y ~ {name}'
                )[-1]
                self.assertAlmostEqual(model.get("log_lik", 0), LOG_LIK, 6, model)
        for name in carried:
            with self.subTest(file=file, column=name):
                self.assertIn("cannot be computed with", self.values(f"{load}; fit lda y ~ {name}")[-1]["message"])

    def test_every_type_that_polars_writes(self):
        whole = [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.Int128, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]
        others = [
            pl.Float16,
            pl.Float32,
            pl.Decimal(9, 2),
            pl.Date,
            pl.Time,
            pl.Duration("ms"),
            pl.Datetime("ns", "Europe/Oslo"),
        ]
        usable = {f"c{number}": pl.Series(NUMBERS).cast(dtype) for number, dtype in enumerate(whole + others)}
        carried = {"list": [[n] for n in NUMBERS], "record": [{"n": n} for n in NUMBERS], "bytes": [b"\xff"] * 6}
        for label_type in (pl.Categorical, pl.Enum(["b", "a"])):
            frame = pl.DataFrame({**usable, **carried, "nothing": [None] * 6, "y": pl.Series(LABELS, dtype=label_type)})
            for file, write in [
                ("t.parquet", frame.write_parquet),
                ("t.arrow", frame.write_ipc),
                ("t.arrows", frame.write_ipc_stream),
            ]:
                write(self.folder / file)
                self.check_columns(file, usable, carried)

    def test_every_type_that_pandas_writes(self):
        days = pd.date_range("2024-01-01", periods=6)
        usable = {
            "nullable": pd.array(NUMBERS, dtype="Int16"),
            "exact": [decimal.Decimal(n) / 4 for n in NUMBERS],
            "day": days.date,
            "zoned": days.tz_localize("UTC"),
            "span": days - days[0],
            "period": days.to_period("D"),
            "clock": [dt.time(n) for n in NUMBERS],
        }
        frame = pd.DataFrame(
            {**usable, "bins": pd.interval_range(0, 6), "coded": pd.Categorical(NUMBERS), "y": pd.Categorical(LABELS)}
        )
        frame.to_feather(self.folder / "t.feather")
        frame.set_axis([9, 3, 7, 1, 5, 2]).to_parquet(self.folder / "t.parquet")
        for file in ("t.parquet", "t.feather"):
            self.check_columns(file, usable, ["bins"])
        self.assertIn("row index", self.values('load "t.parquet"')[0]["notes"][0])

    def test_workbooks_as_people_lay_them_out(self):
        for name, target in (("iris", "species"), ("penguins", "sex")):
            table = pd.read_csv(ROOT / f"src/data/tables/{name}.csv")
            header, rows = list(table.columns), table.astype(object).where(table.notna(), None).values.tolist()
            layouts = {
                "plain": [header, *rows],
                "titled": [["Field notes"], ["Exported", dt.date(2024, 1, 31)], [], header, *rows],
                "inset": [[], [None, "Field notes"], *([None, *row] for row in [header, *rows])],
                "gaps": [header, *rows[:9], [], *rows[9:], [], []],
                "indexed": [[None, *header], *([number, *row] for number, row in enumerate(rows))],
                "as text": [
                    header,
                    *([f" {'NA' if cell is None else cell} ".replace(".", ",") for cell in row] for row in rows),
                ],
                "errors": [header, *(["#N/A" if cell is None else cell for cell in row] for row in rows)],
                "footer": [header, *rows, [], ["Source: the survey"]],
            }
            book = openpyxl.Workbook()
            book.active.append(["Read me first"])
            for title, layout in layouts.items():
                sheet = book.create_sheet(title)
                for row in layout:
                    sheet.append(row)
            book.save(self.folder / "t.xlsx")
            expected = self.values(f"load {name}; fit lda {target} ~ .")[-1]
            for option in ["", *(f'sheet="{title}"' for title in layouts)]:
                with self.subTest(table=name, option=option):
                    frame, model = self.values(f'load "t.xlsx" {option}; fit lda {target} ~ .')
                    self.assertEqual((frame["rows"], model.get("coef")), (len(rows), expected["coef"]), frame["notes"])
