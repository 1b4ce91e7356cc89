"""Write testdata/golden/ridge.json: scikit-learn's leave-one-out ridge on seeded data."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.linear_model import RidgeCV


def case(rows: int, width: int, rank: int, alpha: float, centered: bool) -> dict[str, Any]:
    """Fit one problem of the given rank, whose last row repeats its first."""
    rng = np.random.default_rng(rows * width)
    x = rng.integers(-4, 5, (rows, rank)) @ rng.integers(-4, 5, (rank, width)) / 64
    x[-1] = x[0]
    y = rng.uniform(-1, 1, rows).round(2)
    # With a scoring rule, cv_results_ holds predictions and not squared errors.
    fit = RidgeCV([alpha], fit_intercept=centered, scoring="neg_mean_squared_error", store_cv_results=True).fit(x, y)
    return {
        "x": x.ravel().tolist(),
        "y": y.tolist(),
        "alpha": alpha,
        "centered": centered,
        "weights": fit.coef_.tolist(),
        "intercept": float(fit.intercept_),
        "predictions": fit.cv_results_.ravel().tolist(),
    }


if __name__ == "__main__":
    shapes = [(12, 30, 30, 1.0), (12, 30, 4, 0.01), (25, 6, 6, 0.3), (25, 6, 3, 0.001)]
    cases = [case(*shape, centered) for shape in shapes for centered in (True, False)]
    golden = {"source": f"scikit-learn {sklearn.__version__}", "cases": cases}
    (Path(__file__).parent.parent / "testdata/golden/ridge.json").write_text(json.dumps(golden) + "\n")
