"""The table estimator's error and its intervals' coverage, on distributions with known information."""

import distributions
import numpy as np
from harness import SHARED
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import mutua

DRAWS = {500: 100, 5000: 40}


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def measure(draw, truth, rows):
    """Our error over scikit-learn's, our bias, and the share of our intervals that hold the truth."""
    ours, theirs, held = [], [], []
    for seed in range(DRAWS[rows]):
        x, y = draw(np.random.default_rng([2027, seed]), rows)
        found = mutua.mutual_information(x, y, unit="nats")
        peer = mutual_info_classif if y.dtype.kind == "i" else mutual_info_regression
        ours.append(found.value - truth)
        theirs.append(peer(x[:, None], y, random_state=0)[0] - truth)
        held.append(found.low <= truth <= found.high)
    return rmse(ours) / rmse(theirs), np.mean(ours), np.mean(held)


def main():
    for title, pairs in ("Fitted on", distributions.fitted_on()), ("Held out", distributions.held_out()):
        print(
            f"\n{title:30}{'nats':>7}" + "".join(f"{f'RMSE ratio, {rows}':>19}{'bias':>8}{'held':>6}" for rows in DRAWS)
        )
        results = []
        for name, (draw, truth) in pairs.items():
            results.append([measure(draw, truth, rows) for rows in DRAWS])
            print(
                f"{name:30}{truth:7.3f}" + "".join(f"{a:19.2f}{b:8.3f}{c:6.0%}" for a, b, c in results[-1]), flush=True
            )
        ratios, held = np.exp(np.log(np.array(results)[..., 0]).mean(axis=0)), np.array(results)[..., 2].mean(axis=0)
        print(
            f"geometric mean {ratios[0]:.3f} / {ratios[1]:.3f} (goal: 0.75 / 0.6); held {held[0]:.1%} / {held[1]:.1%}"
        )
    for title, pairs, goal in ("pair", True, 0.015), ("vector", False, 0.127):
        tasks = [
            np.load(path)
            for path in sorted((SHARED / "data/beyond-normal").glob("*.npz"))
            if ("draw" in path.name) == pairs
        ]
        found = [(mutua.mutual_information(task["x"], task["y"], unit="nats"), float(task["mi"])) for task in tasks]
        if found:
            error, held = (
                rmse([f.value - truth for f, truth in found]),
                sum(f.low <= truth <= f.high for f, truth in found),
            )
            print(f"Beyond Normal, {title} tasks: RMSE {error:.4f} nats (goal: {goal}); {held} of {len(found)} held")
