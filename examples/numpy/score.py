"""Scores edits with NumPy, from a vector's file and its features.

    traitvec embed --trait VECTOR --pairs PAIRS | python score.py VECTOR/vector.json

prints each edit's id, score and peak, as `traitvec score --json` does.
"""

import json
import sys
from typing import Any

import numpy as np


def score(vector: dict[str, Any], parts: list[dict[str, Any]]) -> tuple[float, float]:
    """Returns an edit's score and peak, by the formulas of docs/training.md."""
    if not parts:
        return 0.0, 0.0
    features = np.array([part["embedding"] for part in parts])
    sign = np.array([part["sign"] for part in parts])
    weights = np.array(vector["weights"])

    if vector["method"] == "paper":
        diff = sign @ features
        value = float(diff @ weights / np.linalg.norm(diff) + vector["intercept"]) if diff.any() else 0.0
        return value, value

    # A row for each change, and a column for each part that belongs to it.
    change = np.array([part["change"] for part in parts])
    member = np.arange(change.max() + 1)[:, None] == change
    values = features @ weights
    added, removed = (member & (sign > 0)) @ values, (member & (sign < 0)) @ values
    relevance = features @ np.array(vector["flag"]["relevance"])
    q = np.where(member & (sign != 0), relevance, 0).max(axis=1).clip(0, 1)

    weight = {"dead-zone/1": q**4, "relevance-weighted/0.05": q + 0.05}[vector["rule"]["pooling"]]
    total = (added - removed) @ weight / np.sqrt(max(1, weight @ weight))

    standing = np.where(member & (sign == 0), values, 0).min(axis=1)
    gain = added.clip(min=0) - removed.clip(min=0)
    loss = (np.minimum(added, standing).clip(max=0) - removed).clip(min=0)
    peaks = {"gain+loss/1": (gain + loss) * q**2, "rise*relevance^3": (added - removed) * q**3}[vector["rule"]["peak"]]
    return float(total), max(0.0, float(peaks.max()))


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        vector = json.load(file)
    for line in sys.stdin.buffer:
        edit = json.loads(line)
        total, peak = score(vector, edit["parts"])
        print(json.dumps({"id": edit["id"], "score": total, "peak": peak}))


if __name__ == "__main__":
    main()
