"""How kernels are compiled. With NUMBA_DISABLE_JIT=1 they run as plain Python."""

import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# There is no fast-math, which would let the arithmetic differ from one processor to another.
_OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the result on disk. Its arguments are positional.

    A record does not keep its table alive. Of a table that a kernel makes itself, pass on the table and not a row.
    """

    @cache
    def compiled() -> Callable[..., Any]:
        # Numba's cache watches only the kernel's own file, but it is filed under the kernel's name.
        function.__qualname__ += f"_{zlib.crc32(repr(_dependencies(function, {})).encode()):08x}"
        return numba.njit(cache=True, **_OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*arguments)

    # Other kernels call it this way. A plain njit function would be compiled anew for each constant that it is given.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *arguments: function)
    return cast(Function, call)


def inlined(function: Function) -> Function:
    """For a function that only kernels call and that returns a tuple with records in it, which numba cannot compile."""
    return cast(Function, numba.njit(inline="always")(function))


def _dependencies(function: Any, found: dict[str, Any]) -> dict[str, Any]:
    """The source files and constants that a kernel and those below it are compiled from."""
    found[f"{function.__module__}.{function.__name__}"] = _checksum(function.__code__.co_filename)
    for name in function.__code__.co_names:
        value: Any = function.__globals__.get(name)
        if isinstance(value, int | float | tuple | np.dtype):
            found[f"{function.__module__}.{name}"] = value
        elif hasattr(value, "__wrapped__") and f"{value.__module__}.{value.__name__}" not in found:
            _dependencies(value.__wrapped__, found)
    return found


@cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
