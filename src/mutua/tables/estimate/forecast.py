"""Sums the gains of a ladder's rungs, predicting those that noise drowns or that the rows cannot resolve.

Gains fall off geometrically: to about a third per rung where the density is smooth, and to a half where it has
sharp edges. Each rung is a compromise between that prediction and what was counted, as in a Kalman filter. The
constants were fitted on simulated distributions; benchmarks/accuracy.py measures the result on others too.
"""

import math

from mutua.core.compiled import inner
from mutua.core.types import Array
from mutua.tables.estimate.special import log_chi2_tail

RUNGS = 7
# What is summed over the cells of a rung, in rows: the gain, the degrees of freedom, the rows in cells too thin
# to split, the pointwise information and its square, and the rows missing from cells that are oddly empty.
GAIN, FREEDOM, THIN, FIRST, SECOND, EMPTY, TALLIES = range(7)
# What `forecast` writes: the information in nats; its standard deviation under independence; how much of it was
# predicted; the variance of the pointwise information; a test's log p; and 1 where the ladder was too short.
# The ladder adds FLOOR and CEILING: the least and the most that the whole table can hold.
INFORMATION, NOISE, PREDICTED, POINTWISE_VARIANCE, LOG_P, UNRESOLVED, FLOOR, CEILING, OUTPUTS = range(9)


@inner
def beyond_noise(amount: float, noise: float) -> float:
    """`amount` where it stands clear of `noise`, falling smoothly to 0 where it does not."""
    return amount * (1 - (noise / amount) ** 4) if amount > noise else 0.0


@inner
def forecast(tallies: Array, total: float, both: bool, bound: float, out: Array) -> None:
    """`both` says that both sides are numeric, and `bound` is then the information of their normal scores."""
    tallies[1, GAIN] += tallies[0, GAIN]  # only the shifted copies have a cut at rung 0
    tallies[1, FREEDOM] += tallies[0, FREEDOM]
    information = previous = noise = predicted = counted = freedom = 0.0
    ratio, sharpness = 2.0 if both else 0.3, 0.85
    for rung in range(1, 2 * RUNGS):
        expected = previous * ((0.52 if both else 0.39) + 0.26 * sharpness) * ratio**0.54
        gain, trust = expected, 0.0
        if rung <= RUNGS and tallies[rung, THIN] < total:
            thin = tallies[rung, THIN] / total
            clear = rung <= 2 or (thin <= 0.01 if both else thin <= 0.5 and total >= 20 * 2**rung)
            seen = tallies[rung, GAIN] / total + max(thin, 0.0) * expected
            spread = max(tallies[rung, FREEDOM], 0.0) / (2 * total**2)
            surprise = max((seen - expected) ** 2 - (1.8 + 0.5 * rung) ** 2 * spread, 0.0)
            prior = (0.18 * expected) ** 2 * clear + surprise * (seen > expected or (clear and previous > 0))
            trust = prior / (prior + spread) if spread > 0 else 1.0
            gain += trust * (seen - expected)
            noise += trust**2 * spread
            if gain > 0 and rung > 2 and clear:
                sharpness += trust * (min(max(4 * tallies[rung, EMPTY] / total / gain - 0.64, 0.0), 1.0) - sharpness)
            if trust > 0.3 or rung == 1:
                mean_square = (tallies[rung, SECOND] - tallies[rung, FREEDOM]) / total
                out[POINTWISE_VARIANCE] = max(mean_square - (tallies[rung, FIRST] / total) ** 2, 0.0)
            if clear or trust > 0.5:
                out[UNRESOLVED] = gain > (0.12 if rung == RUNGS else 0.45) and (both or rung > 4)
            if clear or trust > 0:
                counted, freedom = counted + tallies[rung, GAIN], freedom + tallies[rung, FREEDOM]
                # Averaging over shifts and nesting leave the rungs about as free as three separate tests.
                out[LOG_P] = min(out[LOG_P], log_chi2_tail(2 * counted + freedom, freedom) + math.log(3.0))
        information += gain
        predicted += (1 - trust) * expected
        ratio = min(max(gain, 0.0) / previous, 0.73) if previous > 0 else ratio
        previous = max(gain, 0.0)
    if both:
        # No distribution with normal margins has less information than the Gaussian with the same correlation,
        # and that has far less noise. The estimate leaves it only as far as the ladder gives reason to.
        unsure = math.sqrt(6.5 * noise + 3 * min(max(bound, 0.0), 0.5) / total)
        information = bound + beyond_noise(information - bound, unsure)
    out[INFORMATION], out[NOISE], out[PREDICTED] = information, math.sqrt(noise), predicted
