"""Time RidgeCV on traitvec's alphas and random rows: ridge_peer.py ROWS WIDTH."""

import json
import sys
import time

import numpy as np
from sklearn.linear_model import RidgeCV

rows, width = int(sys.argv[1]), int(sys.argv[2])
random = np.random.default_rng(0)
matrix, labels = random.normal(0, width**-0.5, (rows, width)), random.uniform(-1, 1, rows)
start = time.perf_counter()
RidgeCV(alphas=(0.01, 0.04, 0.2, 1, 5), fit_intercept=False).fit(matrix, labels)
print(json.dumps({"seconds": time.perf_counter() - start}))
