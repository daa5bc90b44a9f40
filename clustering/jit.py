"""The one way that kernels are compiled."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk.

    There is no fast-math, so that workers on different processors compute the same bits.
    """
    # Numba's cache watches only the kernel's own file, yet kernels call their neighbours and share their constants.
    # The cache file is named after the function, so a name that depends on the whole folder never goes stale.
    function.__qualname__ += _digest(Path(inspect.getfile(function)).parent)
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


@cache
def _digest(folder: Path) -> str:
    return f"_{zlib.crc32(b''.join(path.read_bytes() for path in sorted(folder.glob('*.py')))):08x}"
