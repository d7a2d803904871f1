"""Learning curves beside the same loop in scikit-learn, and every plot of penguins."""

import numpy as np
import polars as pl
from latency import COMPARE
from measure import ROOT, report, run, seconds, statement_seconds
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

KINDS = "boundary loss surface learning noise hidden roc pr calibration confusion coef scores data".split()


def learning() -> None:
    script = "load ionosphere; compare Class ~ .; plot learning repeats=200"
    sizes = [int(size) for size in run(script)[-1]["series"][0]["x"]]
    data = pl.read_csv(ROOT / "src/data/tables/ionosphere.csv", infer_schema_length=None)
    x, y = data.drop("Class").to_numpy().astype(float), (data["Class"] == "good").to_numpy()

    # The peer is spared the test for separation and the standardising, and stops at its default tolerance.
    def loop() -> None:
        random = np.random.default_rng(0)
        for _ in range(200):
            order = random.permutation(len(y))
            test = order[sizes[-1] :]
            for train in (order[:size] for size in sizes):
                for model in (LinearDiscriminantAnalysis(solver="lsqr"), LogisticRegression(C=1 / 0.16)):
                    if len(set(y[train])) == 2:
                        np.mean(model.fit(x[train], y[train]).predict(x[test]) != y[test])

    with threadpool_limits(1):
        theirs = seconds(loop, 1)
    ours = statement_seconds(script)
    report(f"learning curve of ionosphere: {ours:.2f} s against {theirs:.2f} s", theirs / ours, "x", ">= 10")


def penguins() -> None:
    for kind in [*KINDS, "boundary animate=true"]:
        script = f'load penguins; {COMPARE}; plot {kind} to="p.{"svg" if "=" in kind else "png"}" replace=true'
        report(f"plot {kind} of penguins, to a file", 1e3 * statement_seconds(script), "ms", "< 100")
