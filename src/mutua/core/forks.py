"""polars hangs in a process that was forked after polars had started its threads. Refusing is kinder."""

import os
import sys

from mutua.core.errors import InputError

_inherited_polars = False


def _after_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def refuse_polars_after_fork() -> None:
    if _inherited_polars:
        raise InputError(
            "polars, which reads tables, would hang in this forked process. Build the Table before the fork, "
            "or start processes with multiprocessing.get_context('spawn')."
        )
