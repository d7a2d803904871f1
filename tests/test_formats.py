"""Files that other programs write: every column type of Polars and pandas, workbooks, Stata and SPSS."""

import datetime as dt
import decimal
import json
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
from test_jupyter import BINARY, ROOT

NUMBERS, LABELS = [1, 2, 3, 4, 5, 6], ["a", "a", "b", "a", "b", "b"]
# The maximum of the logistic likelihood for those rows. No change of units or origin moves it.
LOG_LIK = -2.477986835

ARMS, CLASSES = ["placebo", "drugB", "drugA"], ["control", "case"]


def trial():
    """A table whose categories are not in alphabetical order, nor in that of their first rows."""
    random = np.random.default_rng(1)
    arm, y = np.r_[2, random.integers(0, 3, 119)], np.r_[1, random.integers(0, 2, 119)]
    return pd.DataFrame(
        {
            "x": random.normal(size=120),
            "arm": pd.Categorical.from_codes(arm, ARMS),
            "y": pd.Categorical.from_codes(y, CLASSES),
        }
    )


def write_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=50)


COLUMNAR = {
    "t.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=50),
    "t.feather": pd.DataFrame.to_feather,
    "t.arrows": write_stream,
}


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

    def read_back(self, file):
        loaded, _ = self.values(f'load "{file}"; save df "back.parquet" replace=true')
        return pl.read_parquet(self.folder / "back.parquet").to_dict(as_series=False), " ".join(loaded["notes"])

    def test_a_stored_order_decides_the_baseline_and_the_positive_class(self):
        frame = trial()
        codes = frame.assign(arm=frame.arm.cat.codes, y=frame.y.cat.codes)
        labels = {"arm": dict(enumerate(ARMS)), "y": dict(enumerate(CLASSES))}
        writers = {
            **COLUMNAR,
            "old.dta": lambda frame, path: frame.to_stata(path, write_index=False),
            "new.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
            "t.sav": lambda _, path: pyreadstat.write_sav(codes, path, variable_value_labels=labels, row_compress=True),
            "t.zsav": lambda _, path: pyreadstat.write_sav(codes, path, variable_value_labels=labels, compress=True),
        }
        codes.to_csv(self.folder / "codes.csv", index=False)
        expected = self.values('load "codes.csv"; fit logistic y ~ x + factor(arm)')[-1]["coef"]
        for file, write in writers.items():
            write(frame, self.folder / file)
            for steps in [
                "head",
                'filter x < 99; derive arm as coalesce(arm, "none") replace=true; select y, x, arm',
                'save df "again.parquet" replace=true; load "again.parquet"',
                'save df "again.arrow" replace=true; load "again.arrow"',
            ]:
                with self.subTest(file=file, steps=steps):
                    model = self.values(f'load "{file}"; {steps}; fit logistic y ~ x + arm')[-1]
                    self.assertEqual(model.get("classes"), CLASSES, model)
                    np.testing.assert_allclose(model["coef"], expected, atol=1e-8)
        load = 'load "t.parquet"'
        script = f'{load}; split; m = fit lda y ~ .; save m "m.json"; load "m.json"'
        self.assertEqual(self.values(script)[-1]["classes"], CLASSES)
        self.assertRegex(json.dumps(self.values(f"{load}; describe")[-1]), r"placebo \(\d+\), drugB \(\d+\) and drugA")
        self.assertEqual(self.values(f'{load}; filter arm < "drugB"')[-1]["rows"], sum(frame.arm == "placebo"))
        self.assertIn("loses the order", json.dumps(self.values(f'{load}; save df "t.csv"')[-1]))

    def test_a_named_index_is_an_index(self):
        frame = trial().assign(site=np.arange(120) % 4, visit=np.arange(120) % 7)
        for index, inputs in ((["site"], 5), (["site", "visit"], 4)):
            for file, write in COLUMNAR.items():
                write(frame.set_index(index), self.folder / file)
                for steps, weights in [
                    ("", inputs),
                    ("index=false", 6),
                    ('; save df "c.parquet" replace=true; load "c.parquet"', inputs),
                    ('; save df "c.arrow" replace=true; load "c.arrow"', inputs),
                ]:
                    with self.subTest(file=file, index=index, steps=steps):
                        model = self.values(f'load "{file}" {steps}; fit logistic y ~ .')[-1]
                        self.assertEqual(len(model["coef"][0]), weights)

    def test_a_half_hour_zone_moves_no_time(self):
        for minutes in (330, -210, 345):
            times = pd.date_range("2024-01-01", periods=3, tz=dt.timezone(dt.timedelta(minutes=minutes)))
            for file, write in COLUMNAR.items():
                write(pd.DataFrame({"at": times}), self.folder / file)
                self.assertEqual(self.read_back(file)[0]["at"], list(times), file)

    def test_labels_and_missing_codes(self):
        days = [dt.date(2024, 1, day) for day in (1, 2, 3, 4)]
        frame = pd.DataFrame(
            {"age": [30, 41.5, 90, 30], "vote": [2, 1, 9, 3], "town": ["Å", "", "b", "c"], "day": days}
        )
        labels = {"age": {90: "90 or more"}, "vote": {1: "yes", 2: "no", 3: "no", 9: "refused"}}
        pyreadstat.write_sav(
            frame, self.folder / "t.sav", variable_value_labels=labels, missing_ranges={"vote": [{"lo": 8, "hi": 9}]}
        )
        pyreadstat.write_dta(
            frame.assign(vote=[2, 1, "a", 3]),
            self.folder / "t.dta",
            variable_value_labels=labels,
            missing_user_values={"vote": ["a"]},
        )
        for file in ("t.sav", "t.dta"):
            columns, notes = self.read_back(file)
            votes, towns = ["no (2)", "yes", None, "no (3)"], ["Å", None, "b", "c"]
            self.assertEqual(columns, {"age": list(frame.age), "vote": votes, "town": towns, "day": days}, file)
            self.assertIn('90 is "90 or more"', notes)
            whole = (self.folder / file).read_bytes()
            for cut in (20, len(whole) // 2, len(whole) - 40):
                (self.folder / "cut").write_bytes(whole[:cut])
                self.assertIn("damaged", self.values('load "cut"')[-1].get("message", ""), (file, cut))
        pd.DataFrame({"essay": ["é" * 3000, ""]}).to_stata(self.folder / "t.dta", version=118, write_index=False)
        self.assertEqual(self.read_back("t.dta")[0], {"essay": ["é" * 3000, None]})

    def test_the_line_that_converts_a_format_works(self):
        frame = pd.DataFrame({"a": [0.5, 1.5, 2.5], "b": [1.0, 0.0, 1.0]})
        frame.to_pickle(self.folder / "t.pkl")
        np.save(self.folder / "t.npy", frame.values)
        np.savez(self.folder / "t.npz", a=frame.a, b=frame.b)
        pyreadstat.write_xport(frame, self.folder / "t.xpt")
        pyreadstat.write_por(frame, self.folder / "t.por")
        (self.folder / "t.svm").write_text("1 1:0.5\n0 1:1.5\n1 1:2.5\n")
        database = sqlite3.connect(self.folder / "t.db")
        frame.to_sql("my rows", database, index=False)
        database.close()
        for ending in ("pkl", "npy", "npz", "xpt", "por", "svm", "db"):
            with self.subTest(ending):
                line = self.values(f'load "t.{ending}"')[-1]["message"].splitlines()[-1]
                subprocess.run([sys.executable, "-c", line], cwd=self.folder, check=True)
                self.assertEqual(list(self.read_back("t.converted.csv")[0].values()), frame.values.T.tolist())
                (self.folder / "t.converted.csv").unlink()
