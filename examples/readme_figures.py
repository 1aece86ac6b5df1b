"""Draws the manual's figures. Usage: python examples/readme_figures.py FOLDER"""

import subprocess
import sys
import tempfile
from pathlib import Path

import mutua

here, out = Path(__file__).parent, Path(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    subprocess.run([sys.executable, here / "customers.py", Path(folder) / "churn.csv"], check=True)
    mutua.save(mutua.target_report(Path(folder) / "churn.csv", "Churn"), out / "churn.png")
    subprocess.run([sys.executable, here / "river.py", Path(folder) / "river.csv"], check=True)
    mutua.save(mutua.lag_report(Path(folder) / "river.csv", "Flow", 10), out / "lags.png")
mutua.save(mutua.relationship_report(here / "asia.bif"), out / "asia.png")
lengths = {"Length": mutua.Mixture([0.35, 0.65], [54, 80], [35, 35]).sample(400)["x0"]}
mutua.save(mutua.mixture_report(mutua.Mixture.fit(lengths), lengths), out / "mixture.png")
