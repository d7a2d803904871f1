"""Whether `improve` finds what is not there or flatters its gain, and what it and the reasons of `compare` cost."""

import numpy as np
from measure import frame, loading, report, run, statement_seconds, table

TABLES = 200
SIZES = [100, 200, 500, 1000, 3000]
WIDTHS = [3, 5, 10, 20]
FRESH_ROWS = 20_000
ROWS = 1_000_000
COLUMNS = 30


def honesty() -> None:
    """Tables on which plain logistic regression is the truth."""
    changed, reported, real = [], [], []
    for seed in range(TABLES):
        rows = SIZES[seed % len(SIZES)]
        data = frame(*table(rows + FRESH_ROWS, WIDTHS[seed % len(WIDTHS)], seed=seed))
        data[rows:].write_parquet("fresh.parquet", compression="uncompressed")
        *_, plain, plain_scores, improved, scores = run(
            f'fresh = load "fresh.parquet"; {loading(data[:rows])}; '
            "plain = fit logistic y ~ .; evaluate plain data=fresh; m = improve y ~ .; evaluate m data=fresh"
        )
        changed.append(improved["terms"] != plain["terms"])
        reported.append(improved["gain"])
        real.append(plain_scores["log_loss"] - scores["log_loss"])
    report("tables that keep a transform or an interaction", 100 * float(np.mean(changed)), "%", "at most 10")
    report("mean gain on fresh rows", float(np.mean(real)), "")
    report("mean reported gain", float(np.mean(reported)), "", "at most the above")
    report("standard error of their difference", float(np.std(np.subtract(reported, real)) / np.sqrt(TABLES)), "")


def speed() -> None:
    """A large table with a skewed column, which gives `compare` a winner and `improve` something to find."""
    x, y = table(ROWS, COLUMNS)
    x[:, 0] = np.exp(x[:, 0] + y)
    load = loading(frame(x, y))
    unit = statement_seconds(f"{load}; fit logistic y ~ .")
    report("fit with standard errors", unit, "s")
    report("improve", statement_seconds(f"{load}; improve y ~ .", 1) / unit, "fits", "under 100")

    compared = run(f"{load}; compare y ~ .")[-1]
    if not compared["reasons"]:
        raise RuntimeError("the comparison gave no reason to time")
    bare = statement_seconds(f"{load}; compare y ~ . why=false", 1)
    report("compare without reasons", bare, "s")
    report("compare with reasons", compared["seconds"] / bare, "x", "at most 1.5")
