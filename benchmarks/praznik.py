"""Categorical jobs beside R's praznik, which is timed inside R on factors that are already made."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import heading, report
from tables import JOBS, peer

SCRIPT = """
library(praznik)
cells <- matrix(readBin("{path}", "integer", {cells}, size = 1), {rows})
X <- as.data.frame(lapply(as.data.frame(cells[, -1]), factor))
y <- factor(cells[, 1])
cat(min(replicate(3, system.time(answer <<- {call})[["elapsed"]])), format(answer, digits = 17))
"""
CALLS = {
    "A": {"miScores": "miScores(X, y)"},
    **{key: {"miMatrix": "miMatrix(X)"} for key in ("B2", "B4", "B16")},
    "F": {name: f"{name}(X, y, 20)$selection - 1" for name in ("CMIM", "MRMR", "JMI")},
}


def in_r(call, X, y):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells"
        np.vstack([y, X.T]).astype(np.int8).tofile(path)
        script = SCRIPT.format(path=path.as_posix(), cells=X.size + len(y), rows=len(y), call=call)
        printed = subprocess.run(["Rscript", "-"], input=script, check=True, capture_output=True, text=True).stdout
    spent, *answer = map(float, printed.split())
    return spent, np.reshape(answer, (X.shape[1], -1) if call.startswith("miMatrix") else -1)


def main():
    if not shutil.which("Rscript"):
        print("\npraznik is skipped: it needs Rscript on the PATH, with praznik installed.")
        return
    heading("Tables beside praznik")
    for key, calls in CALLS.items():
        name, ours, difference, allowed = JOBS[key]
        data = peer.WORKLOADS[key][0]()
        ours(*data)  # loads the compiled code
        for label, call in calls.items():
            spent, answer = in_r(call, *data)
            report(f"{key}: {name}", partial(ours, *data), spent, label, partial(difference, theirs=answer), allowed)
