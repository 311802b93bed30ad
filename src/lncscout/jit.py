"""How kernels are compiled and where the machine code is kept."""

import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

log = logging.getLogger("lncscout")
P = ParamSpec("P")
R = TypeVar("R")

# Sums may be reordered, so that loops vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


# In kernels: a 64-bit integer. Numba would compile a callee anew for each literal passed to it.
as_int = cast(Callable[[Any], int], np.int64)


def _cache_folder() -> str:
    """Numba checks only a kernel's own file for changes, so name the folder after all files."""
    sources = sorted(Path(__file__).parent.glob("**/*.py"))
    fingerprint = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache
    return os.path.join(root, "lncscout", f"{fingerprint:08x}")


_CACHE_FOLDER = _cache_folder()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load without first importing all of Numba's compiler, which takes a third of start-up."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full quota should cost time, not the run
            super().save_overload(signature, compiled)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _CACHE_FOLDER
    with suppress(RuntimeError):  # no folder is writable, so every process compiles for itself
        compiled._cache = _KernelCache(function)
    config.CACHE_DIR = previous
    return cast(Callable[P, R], compiled)


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels may call, and that allocates nothing.

    Leaving out the Python wrapper and reference counting saves compile time and run time.
    """
    options = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return cast(Callable[P, R], numba.njit(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].__module__.startswith("lncscout."):
            self.said = True
            log.info("Compiling for this computer; only a first run needs this (up to 20 s)")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
