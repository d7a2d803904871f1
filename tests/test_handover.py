"""Exported scoring code, run in SQLite, Python and rustc, against `predict`."""

import datetime as dt
import json
import math
import random
import runpy
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

import polars as pl
from test_jupyter import BINARY

AWKWARD = ["it's", 'say "hi"', "back\\slash\\", "two\nlines\r", "-- /* # // */", "é 猫 🐧\u202e", "$1 {0} %s"]
RUST_MAIN = """
mod m;
use m::Value::*;
fn main() {
    let names = NAMES;
    for cells in ROWS {
        let row: m::Row = names.into_iter().zip(cells).collect();
        match m::predict(&row).unwrap() {
            None => println!("null"),
            Some(found) => println!("{{\\"predicted\\": {}{}}}", json(found.predicted), found.probabilities
                .iter().map(|(name, p)| format!(", {}: {p:?}", json(name))).collect::<String>()),
        }
    }
}
fn json(text: &str) -> String {
    format!("\\"{}\\"", text.encode_utf16().map(|unit| format!("\\\\u{unit:04x}")).collect::<String>())
}
"""


def table(rows, seed, levels="aaabbbccD", classes=("no", "yes"), gaps=0.0):
    draw = random.Random(seed)
    columns = {
        "x": lambda: draw.gauss(0, 1),
        "z": lambda: draw.uniform(0.1, 3),
        "n": lambda: draw.randint(-5, 5),
        "k": lambda: draw.choice([1, 2, 10]),
        "big": lambda: 1e12 + draw.randint(0, 40) / 4,
        "g": lambda: draw.choice(levels),
        "code": lambda: draw.choice(["1", "2", "3"]),
        "ok": lambda: draw.random() < 0.5,
        "seen": lambda: dt.date(1965, 1, 1) + dt.timedelta(days=draw.randint(0, 25000)),
    }
    data = {name: [None if draw.random() < gaps else value() for _ in range(rows)] for name, value in columns.items()}
    data["y"] = [draw.choice(classes) for _ in range(rows)]
    return pl.DataFrame(data)


def rust_text(text):
    return '"' + "".join(f"\\u{{{ord(c):x}}}" for c in text) + '"'


def rust_value(value):
    if value is None:
        return "Missing"
    if isinstance(value, bool):
        return f"Flag({str(value).lower()})"
    return f"Number({float(value)!r})" if isinstance(value, int | float) else f"Text({rust_text(str(value))})"


class Handover(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout[-1000:] + done.stderr[-3000:])
        return done.stdout

    def in_sql(self, new):
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        database.row_factory = sqlite3.Row
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in new.columns)
        database.execute(f"CREATE TABLE data ({names})")
        rows = new.with_columns(pl.col(pl.Date, pl.Datetime).cast(pl.String)).rows()
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * new.width)})", rows)
        return [dict(row) for row in database.execute((self.folder / "m.sql").read_bytes().decode())]

    def in_python(self, new):
        predict = runpy.run_path(str(self.folder / "m.py"))["predict"]
        return [predict(row) for row in new.to_dicts()]

    def in_rust(self, new):
        rows = ", ".join(f"[{', '.join(map(rust_value, row))}]" for row in new.rows())
        main = RUST_MAIN.replace("NAMES", f"[{', '.join(map(rust_text, new.columns))}]").replace("ROWS", f"[{rows}]")
        (self.folder / "main.rs").write_text(main)
        self.run_program("rustc", "--edition=2021", "-Dwarnings", "main.rs")
        lines = self.run_program(self.folder / "main").splitlines()
        return [json.loads(line.replace(": NaN", ": null")) for line in lines]

    def check(self, fit, train, new, reload=False):
        """Returns how many of the new rows get no prediction."""
        train.write_parquet(self.folder / "train.parquet")
        new.write_parquet(self.folder / "new.parquet")
        script = ['load "train.parquet"', f"m = fit {fit}"]
        if reload:
            script += ['save m "m.json" replace=true', 'm = load "m.json"']
        script += [f'save m "m.{ending}" replace=true' for ending in ("sql", "py", "rs")]
        script += ['new = load "new.parquet"', "p = predict m data=new", 'save p "p.parquet" replace=true']
        self.run_program(BINARY, "-c", "\n".join(script))
        expected = pl.read_parquet(self.folder / "p.parquet")
        for language in (self.in_sql, self.in_python, self.in_rust):
            with self.subTest(fit=fit, language=language.__name__):
                for want, found in zip(expected.to_dicts(), language(new), strict=True):
                    got = found or dict.fromkeys(want)
                    self.assertEqual(list(got), list(want))
                    for name, value in want.items():
                        if isinstance(value, float):
                            self.assertAlmostEqual(got[name], value, delta=1e-9)
                        else:
                            self.assertEqual(got[name], value)
        lost = expected["predicted"].null_count()
        self.assertLess(lost, new.height)
        return lost

    def test_every_linear_model_with_gaps_unseen_levels_and_a_large_offset(self):
        new = table(40, 2, levels="abcDe", gaps=0.04)
        formula = "y ~ x * g + poly(z, degree=2) + big + ok + factor(k) + factor(code) + seen"
        for kind in ("logistic", "probit", "lda", "linear"):
            self.assertGreater(self.check(f"{kind} {formula} threshold=0.4", table(200, 1), new), 0)
        for kind in ("logistic", "lda", "linear"):
            self.check(f"{kind} {formula}", table(200, 1, classes="uvw"), new, reload=True)

    def test_fills_and_pools(self):
        train, new = table(200, 1, gaps=0.1), table(40, 2, levels="abcDe", gaps=0.3)
        pooled = "logistic y ~ log(x) + lump(g, min=30) + ok + factor(k) missing=impute"
        self.assertEqual(self.check(pooled, train, new), 0)
        self.assertEqual(self.check("lda y ~ x + g missing=impute", train, new), (new["g"] == "e").sum())

    def test_every_function(self):
        terms = """log(z) log2(z) log10(z) log1p(z) exp(x) sigmoid(x) sqrt(x) abs(x) sin(x) cos(x) round(n/2)
            floor(x) ceil(z) min(x,z) max(x,n) mod(n,-3) I(-x^3) I(x^0.5) I(n/k) min(1/n,2) floor(log10(k*100))
            year(seen) month(seen) day(seen) weekday(seen) is_missing(g) is_missing(x) coalesce(x,z,0) number(n)
            if(ok,x,z) lower(g) I(upper(g)=="A") coalesce(g,"none") if(x>0,g,"low") I(seen>="2000-02-29")
            I(g!="b")""".split()
        terms += ["I(x < 0 or ok)", "I(not ok and n <= 1)", "I(k in [1, 10])", 'I(g not in ["a", "c"])']
        fit = f"logistic y ~ {' + '.join(terms)} l2=1 missing=impute"
        train, new = table(300, 1, gaps=0.1), table(60, 2, gaps=0.2)
        self.assertEqual(self.check(fit, train, new), 0)
        self.assertEqual(self.check(fit.replace("number(n)", "n"), train, new, reload=True), 0)

    def test_learnt_transforms_and_offsets(self):
        formula = 'y ~ spline(x, df=4) * ok + scale(big) + cut(n, [-2, 1]) + factor(g, base="c") + offset(log(z))'
        new = table(60, 2, gaps=0.1).with_columns(pl.col("x") * 2)
        self.assertGreater(self.check(f"logistic {formula}", table(300, 1), new), 0)
        self.assertEqual(self.check(f"probit {formula} missing=impute", table(300, 1, gaps=0.1), new, True), 0)

    def test_the_far_tails_of_probit(self):
        train = table(200, 1).with_columns(y=pl.col("x") + pl.col("z") > 1.5)
        scores = [sign * math.exp(step / 4) for sign in (-1, 1) for step in range(-12, 24)]
        self.check("probit y ~ x", train, pl.DataFrame({"x": [*scores, 1e100]}))

    def test_times_of_day_and_an_interval_that_training_lacked(self):
        moment = pl.col("seen").cast(pl.Datetime("us")) + pl.duration(seconds=(pl.col("z") * 25000).cast(pl.Int64))
        train, new = (table(rows, rows).with_columns(seen=moment) for rows in (200, 40))
        lost = self.check("lda y ~ seen + weekday(seen) + cut(n, [0, 4])", train.filter(pl.col("n") < 5), new)
        self.assertEqual(lost, (new["n"] == 5).sum())

    def test_awkward_names_and_labels_stay_text(self):
        names = dict(zip(["x", "z", "n", "k", "g", "ok", "big"], AWKWARD, strict=True)) | {"code": "_input_1"}
        train, new = (
            table(rows, rows, levels=AWKWARD, classes=AWKWARD).drop("seen").rename(names) for rows in (200, 30)
        )
        self.assertEqual(self.check("lda y ~ .", train, new), 0)

    def test_more_terms_than_one_sum_can_hold(self):
        levels = [f"level {number}" for number in range(250)]
        self.check("logistic y ~ x + factor(g) l2=1", table(900, 1, levels=levels), table(20, 2, levels=levels))
