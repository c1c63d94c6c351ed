"""Compiled kernels, and the threads that run them.

Kernels release the GIL and run on ordinary threads. Numba's own `parallel=True` is not used: it
aborts the process when two browser tabs enter a kernel at once.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numba

from workbench.errors import WorkbenchError

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_thread = threading.local()


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Indexing is unchecked: callers check shapes."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def thread_count() -> int:
    """`WORKBENCH_THREADS`, or every core that this process may use."""
    setting = os.environ.get("WORKBENCH_THREADS", "")
    if not setting:
        return numba.config.NUMBA_DEFAULT_NUM_THREADS
    if not setting.isdigit() or int(setting) < 1:
        raise WorkbenchError(f"WORKBENCH_THREADS must be a whole number above 0, not {setting!r}.")
    return int(setting)


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, on all cores. A nested call runs on its own thread."""
    items = list(items)
    threads = thread_count()
    if threads == 1 or len(items) < 2 or getattr(_thread, "in_pool", False):
        return [function(item) for item in items]
    # A pool for each calling thread: a brush must not queue behind another person's fit.
    pools = vars(_thread).setdefault("pools", cache(_pool))
    return list(pools(threads, os.getpid()).map(function, items))


def map_blocks(function: Callable[[slice], Result], rows: int, size: int) -> list[Result]:
    """`function` of each run of `size` rows. The runs do not depend on the number of threads."""
    starts = range(0, rows, size)
    return map_threads(function, (slice(start, min(start + size, rows)) for start in starts))


def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """`process` is only part of the cache key: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(
        threads, "workbench", initializer=lambda: setattr(_thread, "in_pool", True)
    )
