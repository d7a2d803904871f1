"""Every model beside scikit-learn, on tables of the same kind. Each row also gives both training losses."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from measure import Array, frame, loading, run, seconds, statement_seconds, table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
Peer = Callable[[], Any]
Logistic = partial(LogisticRegression, tol=1e-6, max_iter=1000)

# Each statement with the peer's ways of fitting the same model. The fastest of those counts.
MODELS: dict[str, list[Peer]] = {
    "logistic y ~ . se=false": [partial(Logistic, C=np.inf, solver=name) for name in ("lbfgs", "newton-cholesky")],
    "logistic y ~ . l1=10": [partial(Logistic, C=0.1, l1_ratio=1, solver="liblinear", tol=1e-4)],
    "logistic y ~ . l2=cv se=false": [
        partial(LogisticRegressionCV, Cs=np.logspace(-4, 3, 15), scoring="neg_log_loss", l1_ratios=[0])
    ],
    "logistic y ~ . estimator=firth": [],
    "lda y ~ .": [partial(LinearDiscriminantAnalysis, solver="lsqr")],
    "qda y ~ .": [partial(QuadraticDiscriminantAnalysis, solver="eigen")],
    "bayes y ~ .": [GaussianNB],
    "linear y ~ .": [LinearRegression, partial(RidgeClassifier, alpha=1e-12, solver="cholesky")],
    "cascade y ~ . hidden=4": [],
}


def fastest(peers: list[Peer], x: Array, y: Array) -> tuple[float, float]:
    """The least time of any peer, on one thread or on all, and that peer's loss: log loss, or else error rate."""
    results = []
    for peer in peers:
        for threads in (1, None):
            with threadpool_limits(threads):
                model = peer()
                time = seconds(partial(model.fit, x, y), 5 if len(y) < 10_000 else 1)
            has_probabilities = hasattr(model, "predict_proba")
            loss = log_loss(y, model.predict_proba(x)) if has_probabilities else np.mean((model.predict(x) >= 0.5) != y)
            results.append((time, float(loss)))
    return min(results)


def cascade_peer(x: Array, y: Array, goal: float) -> tuple[float, float]:
    """The time that the peer takes to come within 0.5% of `goal`, over as many starts as logitlab tries."""
    total, best = 0.0, np.inf
    for seed in range(24):
        network = partial(MLPClassifier, (4,), "logistic", solver="lbfgs", alpha=0.1, max_iter=5000, random_state=seed)
        time, loss = fastest([network], x, y)
        total, best = total + time, min(best, loss)
        if best <= 1.005 * goal:
            break
    return total, best


def models() -> None:
    for rows in (1_000, 1_000_000):
        x, y = table(rows, 20)
        load = loading(frame(x, y))
        for statement, peers in MODELS.items():
            if statement.startswith("cascade"):
                x = x[:100_000, :5]
                y = (
                    x[:, 0] * x[:, 1] + 0.5 * x[:, 2] + np.random.default_rng(1).logistic(size=len(x)) / 3 > 0.5
                ).astype(int)
                load = loading(frame(x, y))
            ours, scores = (
                statement_seconds(f"{load}; fit {statement}"),
                run(f"{load}; m = fit {statement}; evaluate m")[-1],
            )
            our_loss = scores["log_loss"] or 1 - scores["accuracy"]
            line = f"{statement:32}{len(y):9,} rows {1e3 * ours:8.2f} ms, loss {our_loss:.6f}"
            if peers or statement.startswith("cascade"):
                theirs, loss = fastest(peers, x, y) if peers else cascade_peer(x, y, scores["log_loss"])
                line += f"; scikit-learn {1e3 * theirs:9.2f} ms, loss {loss:.6f}: {theirs / ours:.1f}x"
            print(line, flush=True)
