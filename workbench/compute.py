"""Compiled kernels, and the threads that run them.

Kernels release the GIL and run on ordinary threads. Numba's own `parallel=True` is not used: it
aborts the process when two browser tabs enter a kernel at once.
"""

import atexit
import inspect
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from workbench.errors import WorkbenchError

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Indexing is unchecked: callers check shapes.

    The first run after installing waits for this, and so does every run that has nowhere to cache.
    Views of arrays, new arrays, `min` and `max` are slow to compile, so kernels index whole arrays
    and are handed their scratch space.
    """
    import numba  # reading a table needs the threads below, but no kernel

    cached = _numba_can_cache(inspect.getfile(function))
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(cache=cached, **options)(function)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. With no entry from Python, it compiles sooner."""
    from numba.extending import register_jitable

    return register_jitable(error_model="numpy")(function)


@cache
def import_with_numba_cache(name: str) -> ModuleType:
    """Import a package that fails unless Numba can cache it, even where Numba has no folder."""
    import numba

    spec = find_spec(name)
    if spec and spec.origin and not _numba_can_cache(spec.origin):
        # Numba unpickles its cache, so the folder is new and no one else may write in it.
        numba.config.CACHE_DIR = folder = tempfile.mkdtemp(prefix="workbench-numba-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return import_module(name)


@cache
def _numba_can_cache(source_file: str) -> bool:
    """Return whether Numba can write in `NUMBA_CACHE_DIR`, beside the file, or at home."""
    import numba

    empty_function = FunctionType((lambda: None).__code__.replace(co_filename=source_file), {})
    try:
        numba.njit(cache=True)(empty_function)
    except RuntimeError:
        return False
    return True


def thread_count() -> int:
    """`WORKBENCH_THREADS`, or every core that this process may use."""
    setting = os.environ.get("WORKBENCH_THREADS", "")
    if not setting:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Stop BLAS from starting threads, which fight ours and round by their number.

    The limit is one for the whole process, so the last thread to leave lifts it.
    """
    _count_blas_user(1)
    try:
        yield
    finally:
        _count_blas_user(-1)


def _count_blas_user(change: int) -> None:
    global _blas_users
    with _blas_lock:
        _blas_users += change
        if _blas_users == 0:
            _blas_limit.close()
        elif _blas_users == change == 1:
            _blas_limit.callback(_blas().limit(limits=1).restore_original_limits)
        else:
            return
        # threadpoolctl ignores all other threads until the one that set a limit ends a block.
        with _blas().limit():
            pass


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
