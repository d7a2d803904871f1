"""Seeded tables of many shapes, each with the statement that is timed on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from measure import frame, table


@dataclass
class Workload:
    make: Callable[[], pl.DataFrame]
    model: str = "logistic"
    l2: float = 0.0
    row_group: int | None = None

    @property
    def statement(self) -> str:
        options = f" se=false l2={self.l2}" if self.model == "logistic" else ""
        return f"fit {self.model} y ~ .{options}"


def plain(rows: int, columns: int, classes: int = 2) -> Callable[[], pl.DataFrame]:
    return lambda: frame(*table(rows, columns, classes, seed=columns))


def in_real_units() -> pl.DataFrame:
    x, y = table(1_000_000, 50, seed=1)
    x[:, ::4] = np.exp(x[:, ::4])
    return frame((x + np.arange(50)) * np.logspace(-2, 3, 50), y)


def rare_class() -> pl.DataFrame:
    x, _ = table(800_000, 24, seed=2)
    return frame(x, (x[:, :6].sum(axis=1) / 3 + np.random.default_rng(2).logistic(size=len(x)) > 7.5).astype(int))


def narrow_types() -> pl.DataFrame:
    whole = (pl.nth(range(15)) * 20).round().cast(pl.Int32)
    return plain(900_000, 33)().with_columns(whole, pl.nth(range(15, 33)).cast(pl.Float32))


def with_nulls() -> pl.DataFrame:
    data, random = plain(700_000, 28)(), np.random.default_rng(3)
    return data.with_columns(data[:, j].scatter(random.choice(len(data), 7_000), None) for j in range(0, 28, 3))


def with_levels() -> pl.DataFrame:
    x, _ = table(400_000, 10, seed=4)
    random = np.random.default_rng(4)
    level = random.integers(200, size=len(x))
    y = x[:, :4].sum(axis=1) / 2 + random.standard_normal(200)[level] + random.logistic(size=len(x)) > 0
    return frame(x, y.astype(int)).with_columns(shop=pl.Series([f"shop {number}" for number in level]))


def separated() -> pl.DataFrame:
    x, _ = table(300_000, 20, seed=5)
    return frame(x, (x @ np.cos(np.arange(20)) > 0.3).astype(int))


def partly_separated() -> pl.DataFrame:
    data = plain(300_000, 20)()
    return data.with_columns(flag=((pl.int_range(len(data)) % 500 == 0) & (pl.col("y") == 1)).cast(pl.Int64))


WORKLOADS = {
    "small": Workload(plain(1_000, 10)),
    "tall": Workload(plain(1_000_000, 50)),
    "real-units": Workload(in_real_units),
    "wide": Workload(plain(50_000, 500), l2=1),
    "softmax": Workload(plain(200_000, 50, 10)),
    "lda": Workload(plain(1_000_000, 50), "lda"),
    "lda-wide": Workload(plain(50_000, 500, 10), "lda"),
    "qda": Workload(plain(500_000, 50, 5), "qda"),
    "3-columns": Workload(plain(2_000_000, 3)),
    "odd-counts": Workload(plain(333_331, 37, 3)),
    "mid-size": Workload(plain(20_011, 23)),
    "26-classes": Workload(plain(100_000, 16, 26)),
    "rare-class": Workload(rare_class),
    "sorted": Workload(lambda: plain(600_000, 40, 3)().sort("y")),
    "narrow-types": Workload(narrow_types),
    "nulls": Workload(with_nulls),
    "chunks": Workload(plain(600_000, 35), row_group=700),
    "200-levels": Workload(with_levels),
    "separated": Workload(separated),
    "partly-separated": Workload(partly_separated),
    "lda-3-columns": Workload(plain(2_000_000, 3), "lda"),
    "lda-26-classes": Workload(plain(300_000, 16, 26), "lda"),
    "lda-200-levels": Workload(with_levels, "lda"),
    "qda-2-classes": Workload(plain(700_000, 21), "qda"),
}
