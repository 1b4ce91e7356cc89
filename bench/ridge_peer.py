"""Time RidgeCV on traitvec's alphas: ridge_peer.py MATRIX.f32 LABELS.json."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV

labels = np.array(json.loads(Path(sys.argv[2]).read_bytes()))
matrix = np.fromfile(sys.argv[1], "<f4").reshape(len(labels), -1).astype(np.float64)
start = time.perf_counter()
RidgeCV(alphas=(0.01, 0.04, 0.2, 1, 5), fit_intercept=False).fit(matrix, labels)
print(json.dumps({"seconds": time.perf_counter() - start}))
