"""Writes a year of made-up daily readings at three gauges, to try lags on. Usage: python examples/river.py FILE.csv"""

import sys

import numpy as np
import polars as pl
from scipy.signal import lfilter

DAYS, GAUGES = 365, ["North", "Mill", "Bridge"]
random = np.random.default_rng(0)


def lingering(values, memory):
    return lfilter([1], [1, -memory], values)


def readings(gauge):
    rain = random.exponential(6, DAYS) * (random.random(DAYS) < 0.4)
    # Rain reaches the river in two days, and drains slowly. The other two columns have nothing to do with it.
    flow = 20 + lingering(np.roll(rain, 2) + random.normal(0, 2, DAYS), 0.7)
    return pl.DataFrame(
        {
            "Date": np.datetime64("2025-01-01") + np.arange(DAYS),
            "Gauge": [gauge] * DAYS,
            "Rain": rain.round(1),
            "Pressure": (1013 + lingering(random.normal(0, 3, DAYS), 0.9)).round(1),
            "Battery": (12 + lingering(random.normal(0, 0.02, DAYS), 1)).round(3),
            "Flow": flow.round(2),
        }
    )


pl.concat(map(readings, GAUGES)).write_csv(sys.argv[1])
