"""The tables that follow a fit, in fits with standard errors, and beside the nearest calls of statsmodels."""

from collections.abc import Callable

import numpy as np
import statsmodels.api as sm
from measure import frame, loading, report, seconds, statement_seconds, table
from sklearn.metrics import precision_recall_curve

ROWS = 1_000_000
COLUMNS = 30
# The most that each verb may take, in fits.
TARGETS = {"coef": 0.1, "thresholds": 2, "effects": 3, "influence": 3, "terms": 15}
# The peer's refits all cost about the same, so a few are timed and scaled up.
TIMED_REFITS = 3


def inference() -> None:
    x, y = table(ROWS, COLUMNS)
    fit = f"{loading(frame(x, y))}; m = fit logistic y ~ ."
    unit = statement_seconds(fit)
    report("fit with standard errors", unit, "s")

    design = sm.add_constant(x)
    logit = sm.Logit(y, design).fit(disp=False)
    glm = sm.GLM(y, design, family=sm.families.Binomial()).fit(start_params=logit.params)

    def refits() -> None:
        for column in range(1, TIMED_REFITS + 1):
            start = np.delete(logit.params, column)
            sm.Logit(y, np.delete(design, column, axis=1)).fit(start_params=start, disp=False)

    peers: dict[str, Callable[[], object]] = {
        "coef": logit.summary2,
        "thresholds": lambda: [logit.pred_table(step / 20) for step in range(1, 20)],
        "effects": logit.get_margeff,
        "influence": lambda: (glm.resid_deviance, glm.get_influence().cooks_distance),
        "terms": refits,
    }
    for verb, target in TARGETS.items():
        ours = statement_seconds(f"{fit}; {verb} m")
        theirs = seconds(peers[verb], 1) * (COLUMNS / TIMED_REFITS if verb == "terms" else 1)
        report(verb, ours / unit, "fits", f"at most {target}")
        report(f"{verb}: statsmodels takes {theirs:.3g} s", theirs / ours, "x", "at least 5")
        if verb == "thresholds":
            curve = seconds(lambda: precision_recall_curve(y, logit.predict(design)), 1)
            report(f"{verb}: scikit-learn's curve takes {curve:.3g} s", curve / ours, "x")
