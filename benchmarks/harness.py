"""Times a job beside its peers, checks that the answers agree, and prints one row."""

import ctypes
import functools
import gc
import math
import time
from contextlib import suppress
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
failures = []


def needs_public_data(suite):
    """The public data belongs to others, and is kept beside the checkout. Without it, a suite is skipped."""

    @functools.wraps(suite)
    def run():
        if (SHARED / "data").is_dir():
            suite()
        else:
            print(f"\n{suite.__module__}.{suite.__name__} is skipped: it needs the public data in {SHARED}.")

    return run


def seconds(job, budget=1.0):
    """The least time of as many runs as fit the budget, and the answer. A job under five budgets runs twice."""
    times = []
    while sum(times) < budget or (len(times) < 2 and times[0] < 5 * budget):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def _status(field):
    return next(int(line.split()[1]) for line in Path("/proc/self/status").read_text().splitlines() if field in line)


def peak_megabytes(job):
    """How far one run raises the process's resident memory. Linux only."""
    gc.collect()
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _status("VmRSS")
        job()
        return (_status("VmHWM") - before) / 1024
    return math.nan


def heading(title):
    print(
        f"\n{title}\n{'job':38}{'mutua ms':>11}{'peak MB':>9}{'peer ms':>11}{'ratio':>8}  fastest peer; difference",
        flush=True,
    )


def compare(name, ours, peers, difference, allowed):
    """`peers` maps names to jobs. `difference` takes our answer and the fastest peer's. Returns the ratio."""
    ours()  # loads the compiled code
    timed = {}
    for peer, job in peers.items():
        try:
            timed[peer] = seconds(job)
        except Exception as error:  # pyAgrum raises nothing more exact
            if "bad_alloc" not in str(error):
                raise
            print(f"{name}: {peer} ran out of memory", flush=True)
    fastest = min(timed, key=lambda peer: timed[peer][0])
    theirs, answer = timed[fastest]
    return report(name, ours, theirs, fastest, lambda mine: difference(mine, answer), allowed)


def report(name, ours, theirs, peer, difference, allowed):
    spent, mine = seconds(ours)
    gap = difference(mine)
    if not gap <= allowed:
        failures.append(f"{name}: the answers differ by {gap:.2g}, more than {allowed:g}")
    print(
        f"{name:38}{spent * 1e3:11.2f}{peak_megabytes(ours):9.0f}{theirs * 1e3:11.2f}"
        f"{theirs / spent:7.1f}x  {peer}; {gap:.0e}",
        flush=True,
    )
    return theirs / spent


def summary(ratios, goal):
    mean = math.exp(sum(map(math.log, ratios)) / len(ratios))
    print(f"geometric mean {mean:.1f}x, least {min(ratios):.1f}x (goal: {goal})", flush=True)
