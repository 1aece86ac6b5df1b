"""Writes a made-up table of customers, on which the docs' examples run.

Usage: python examples/customers.py churn.csv
"""

import sys

import numpy as np
import polars as pl

random, rows = np.random.default_rng(0), 4000
contract = random.choice(3, rows, p=[0.55, 0.25, 0.2])
tenure = np.ceil(random.gamma(1 + 2 * contract, 9)).astype(int)
fibre = random.random(rows) < 0.45
monthly = (45 + 40 * fibre + random.normal(0, 9, rows)).round(2)
calls = random.poisson(1.2, rows)
odds = np.exp(-0.4 - 1.1 * contract - 0.03 * tenure + 0.02 * (monthly - 60) + 0.45 * calls)
customers = {
    "Customer": [f"C{i:05}" for i in random.permutation(rows)],
    "Contract": np.array(["Monthly", "One year", "Two years"])[contract],
    "Tenure": tenure,
    "Internet": np.where(fibre, "Fibre", "DSL"),
    "Monthly charge": monthly,
    "Support calls": calls,
    "Age": random.integers(18, 85, rows),
    "Region": random.choice(["North", "South", "East", "West"], rows),
    "Churn": np.where(random.random(rows) < odds / (1 + odds), "Yes", "No"),
}
with open(sys.argv[1], "xb") as file:
    pl.DataFrame(customers).write_csv(file)
