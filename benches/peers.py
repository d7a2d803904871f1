"""Each workload beside scikit-learn, its Intel extension and linfa, at the same accuracy.

A peer is handed a ready array of doubles, without incomplete rows and with text as indicators. logitlab starts from the
loaded frame. A logistic fit counts once its objective is within GAP of the optimum.
"""

import json
import os
import subprocess
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from measure import ROOT, Array, loading, run, seconds, statement_seconds
from scipy.special import logsumexp
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from tables import WORKLOADS, Workload
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
GAP = 1e-8
# A peer gets no tighter tolerance once a fit takes this long.
PATIENCE = 5.0
# From a tolerance to the seconds taken, and to b and w with a row for each output.
Solver = Callable[[float], tuple[float, Array]]


class Objective:
    """The mean log loss with a ridge penalty on standardised columns."""

    def __init__(self, x: Array, y: Array, l2: float) -> None:
        self.x, self.y, self.l2 = x, y, l2
        self.units = np.where(((x == 0) | (x == 1)).all(axis=0), 0.5, x.std(axis=0))
        # Peers standardise, on their clock, only a table that is far from standard or is penalised.
        self.standardises = l2 > 0 or np.abs(np.log(self.units)).max() > 1

    def __call__(self, coefficients: Array) -> float:
        scores = self.x @ coefficients[:, 1:].T + coefficients[:, 0]
        scores = np.column_stack([0 * scores, scores]) if scores.shape[1] == 1 else scores
        loss = np.sum(logsumexp(scores, axis=1) - np.take_along_axis(scores, self.y[:, None], 1)[:, 0])
        return float(loss + self.l2 / 2 * np.sum((coefficients[:, 1:] * self.units) ** 2)) / len(self.y)

    def inputs(self) -> tuple[Array, Callable[[Array], Array]]:
        """What a peer fits, and the way from its coefficients back to the columns' own units."""
        if not self.standardises:
            return self.x, lambda coefficients: coefficients
        mean, sd = self.x.mean(axis=0), self.x.std(axis=0)
        units = np.where(self.units == 0.5, 0.5, sd)

        def restore(coefficients: Array) -> Array:
            weights = coefficients[:, 1:] / units
            return np.column_stack([coefficients[:, 0] - weights @ mean, weights])

        return (self.x - mean) / units, restore


def python_solver(make: Callable[..., Any], objective: Objective, tolerance: float) -> tuple[float, Array]:
    start = time.perf_counter()
    x, restore = objective.inputs()
    model = make(C=1 / (objective.l2 or 1e-12), tol=tolerance, max_iter=2000).fit(x, objective.y)
    return time.perf_counter() - start, restore(np.column_stack([model.intercept_, model.coef_]))


def linfa_solver(objective: Objective, tolerance: float) -> tuple[float, Array]:
    x, restore = objective.inputs()
    command = ["cargo", "run", "--release", "--quiet", "--manifest-path", str(ROOT / "benches/linfa/Cargo.toml"), "--"]
    arguments = [str(value) for value in (x.shape[1], objective.l2, tolerance * len(x))]
    rows = np.column_stack([objective.y, x]).astype("<f8").tobytes()
    done = subprocess.run(command + arguments, input=rows, stdout=subprocess.PIPE, check=True)
    taken, coefficients = json.loads(done.stdout)
    return (taken, restore(np.array(coefficients))) if coefficients else (np.inf, np.zeros((1, x.shape[1] + 1)))


def logistic_solvers(objective: Objective) -> dict[str, Solver]:
    makers: dict[str, Callable[..., Any]] = {}
    if find_spec("sklearnex"):
        from sklearnex.linear_model import LogisticRegression as Accelerated

        makers["sklearnex"] = Accelerated
    makers |= {
        f"scikit-learn {name}": partial(LogisticRegression, solver=name) for name in ("lbfgs", "newton-cholesky")
    }
    solvers: dict[str, Solver] = {name: partial(python_solver, make, objective) for name, make in makers.items()}
    return solvers | {"linfa": partial(linfa_solver, objective)}


def time_to_reach(solver: Solver, objective: Objective, optimum: float) -> float:
    """The solver's time at the loosest tolerance that counts, on all threads or one. Infinite if none does."""
    for tolerance in np.logspace(-3.5, -9, 12):
        taken, coefficients = solver(tolerance)
        if objective(coefficients) < optimum + GAP:
            if taken > PATIENCE:
                return taken
            with threadpool_limits(1):
                alone = solver(tolerance)[0]
            return min(taken, alone, solver(tolerance)[0])
        if taken > PATIENCE:
            break
    return np.inf


def race(name: str, workload: Workload) -> None:
    data = workload.make()
    script = f"{loading(data, workload.row_group)}; {workload.statement}"
    ours, model = statement_seconds(script, 5), run(script)[-1]
    data = data.drop_nulls()
    if "shop" in data.columns:
        data = data.with_columns(**{term: data["shop"] == term[5:-1] for term in model["terms"] if "[" in term})
    x, y = data.select(model["terms"][1:]).to_numpy(order="c").astype(float), data["y"].to_numpy()
    if workload.model == "logistic":
        # Separated classes have no optimum, so the peers are given the penalty that logitlab falls back to.
        objective = Objective(x, y, 0.16 if model["separated"] else workload.l2)
        optimum, solvers = objective(np.array(model["coef"])), logistic_solvers(objective)
        assert optimum < objective(solvers["scikit-learn newton-cholesky"](1e-8)[1]) + GAP, f"{name} stopped short"
        times = {peer: time_to_reach(solver, objective, optimum) for peer, solver in solvers.items()}
    else:
        peer = {"lda": LinearDiscriminantAnalysis(solver="lsqr"), "qda": QuadraticDiscriminantAnalysis(solver="eigen")}
        times = {"scikit-learn": seconds(partial(peer[workload.model].fit, x, y))}
    peers = ", ".join(
        f"{peer} {1e3 * taken:.4g}".replace(" inf", " gave up")
        for peer, taken in sorted(times.items(), key=lambda pair: pair[1])
    )
    shape = f"{len(y):,} x {x.shape[1]}, {y.max() + 1} classes"
    print(f"{name:17}{shape:29}{1e3 * ours:7.4g} ms {min(times.values()) / ours:5.1f}x  {peers}", flush=True)


def peers() -> None:
    """`WORKLOADS` in the environment picks some by name."""
    for name in os.environ.get("WORKLOADS", "").split() or WORKLOADS:
        race(name, WORKLOADS[name])
