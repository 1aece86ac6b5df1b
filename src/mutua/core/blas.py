"""Small matrix jobs on one thread. BLAS's own threads spin, which makes them many times slower beside other work."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _Limit:
    """It holds for the whole process, so the last caller to leave lifts it."""

    lock = threading.Lock()
    callers = 0
    lifted = ExitStack()


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _Limit.lock:
        if not _Limit.callers:
            _Limit.lifted.enter_context(_libraries().limit(limits=1))
        _Limit.callers += 1
    try:
        yield
    finally:
        with _Limit.lock:
            _Limit.callers -= 1
            if not _Limit.callers:
                _Limit.lifted.close()
