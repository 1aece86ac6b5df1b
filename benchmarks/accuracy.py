"""The table estimator's error and its intervals' coverage, on distributions with known information."""

import distributions
import numpy as np
import shapes
import truths
from harness import SHARED, failures, needs_public_data
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import mutua

LISTED_DRAWS = {500: 100, 5000: 40}
LISTED_GOALS = 0.70, 0.62
RANDOM_SEEDS, RANDOM_DRAWS = range(220), 100
# The goals for each shape of the random family.
MOST_ERROR, LEAST_HELD = 1.25, 0.85


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors), axis=-1))


def samples(shape, draws):
    return (shape.draw(np.random.default_rng([2027, seed]), shape.rows) for seed in range(draws))


def scikit_learn(shape, x, y):
    peer = mutual_info_classif if shape.labels else mutual_info_regression
    return peer(x[:, None].astype(float), y, random_state=0)[0]


def measure(shape, draws):
    """Our error over scikit-learn's, our bias, and the share of our intervals that hold the truth."""
    ours, theirs, held = [], [], []
    for x, y in samples(shape, draws):
        found = mutua.mutual_information(x, y, unit="nats")
        ours.append(found.excess - shape.truth)
        theirs.append(scikit_learn(shape, x, y) - shape.truth)
        held.append(found.low <= shape.truth <= found.high)
    return rmse(ours) / rmse(theirs), np.mean(ours), np.mean(held)


def random_family():
    print(f"\nThe random family: {len(RANDOM_SEEDS)} shapes that the constants were not fitted on")
    by_kind = {}
    for shape in map(shapes.shape, RANDOM_SEEDS):
        ratio, bias, held = measure(shape, RANDOM_DRAWS)
        by_kind.setdefault(shape.name.split()[0], []).append((ratio, held))
        if ratio > MOST_ERROR or held < LEAST_HELD:
            failures.append(
                f"{shape.name}, {shape.rows} rows, {shape.truth:.3f} nats: {ratio:.2f} of scikit-learn's error, "
                f"bias {bias:.3f}, held {held:.0%}"
            )
    print(f"{'':10}{'RMSE ratio: mean':>18}{'worst':>7}{'held: mean':>12}{'least':>7}")
    for kind, results in (by_kind | {"all": [row for rows in by_kind.values() for row in rows]}).items():
        ratios, held = np.transpose(results)
        print(f"{kind:10}{np.exp(np.log(ratios).mean()):18.2f}{ratios.max():7.2f}{held.mean():12.1%}{held.min():7.1%}")


def listed(title, pairs):
    print(
        f"\n{title:30}{'nats':>7}"
        + "".join(f"{f'RMSE ratio, {rows}':>19}{'bias':>8}{'held':>6}" for rows in LISTED_DRAWS)
    )
    results = []
    for name, (draw, truth) in pairs.items():
        labels = draw(np.random.default_rng(0), 1)[1].dtype.kind == "i"
        results.append(
            [measure(shapes.Shape(name, draw, truth, rows, labels), draws) for rows, draws in LISTED_DRAWS.items()]
        )
        print(f"{name:30}{truth:7.3f}" + "".join(f"{a:19.2f}{b:8.3f}{c:6.0%}" for a, b, c in results[-1]), flush=True)
    ratios, held = np.exp(np.log(np.array(results)[..., 0]).mean(axis=0)), np.array(results)[..., 2].mean(axis=0)
    print(
        f"geometric mean {ratios[0]:.3f} / {ratios[1]:.3f} (goal: {LISTED_GOALS}); held {held[0]:.1%} / {held[1]:.1%}"
    )
    if (ratios > LISTED_GOALS).any():
        failures.append(f"{title} falls short")
    return np.array(results)[..., 0]


@needs_public_data
def beyond_normal():
    paths = sorted((SHARED / "data/beyond-normal").glob("*.npz"))
    for title, pairs, goal in ("pair", True, 0.015), ("vector", False, 0.09):
        tasks = [np.load(path) for path in paths if ("draw" in path.name) == pairs]
        found = [(mutua.mutual_information(task["x"], task["y"], unit="nats"), float(task["mi"])) for task in tasks]
        error, held = (
            rmse([f.excess - truth for f, truth in found]),
            sum(f.low <= truth <= f.high for f, truth in found),
        )
        print(f"Beyond Normal, {title} tasks: RMSE {error:.4f} nats (goal: {goal}); {held} of {len(found)} held")
        if error > goal:
            failures.append(f"Beyond Normal's {title} tasks fall short")


def scoreboard():
    print("\nThe scoreboard in truths.py, in bits")
    failures.extend(
        f"{name} falls short" for name in truths.score(truths.SHAPES | truths.KINDS | truths.MANY | truths.ROWS)
    )


def main():
    scoreboard()
    ratios = [*listed("First list", distributions.first_list()), *listed("Second list", distributions.second_list())]
    print("\nBoth lists: geometric mean {:.3f} / {:.3f}".format(*np.exp(np.log(ratios).mean(axis=0))))
    beyond_normal()
