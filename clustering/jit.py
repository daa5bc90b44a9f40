"""How kernels are compiled."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """For a function that works only on the arrays that it is given. It counts no references, which is much quicker.

    If Python calls it, the kernels below it count none for those arrays either.
    """
    return _compile(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """For a function that makes an array, or gets one from another kernel. As a plain `kernel` it would leak it."""
    return _compile(function, allocates=True)


def _compile(function: Function, allocates: bool) -> Function:
    """Compile on first use, and keep the result on disk.

    There is no fast-math, which would let the arithmetic differ from one processor to another.
    """
    # Numba's cache watches only the kernel's own file, yet kernels call their neighbours and share their constants.
    # The cache file is named after the function, so a name that depends on its folder and this one never goes stale.
    function.__qualname__ += _digest(Path(inspect.getfile(function)).parent)
    options: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    compiled: Any = numba.njit(**options)(function)
    _hasten(compiled)
    return cast(Function, compiled)


def _hasten(compiled: Any) -> None:
    """Two short cuts through numba's private members, which is why its version is pinned."""
    template, disk = compiled.get_call_template, compiled._cache

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with disk._guard_against_spurious_io_errors():
            return disk._load_overload(signature, context)

    # Left alone, numba compiles a kernel anew for each constant that it is called with,
    compiled.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    # and spends a third of a second importing its compiler, and SciPy, before it loads code that is already compiled.
    disk.load_overload = load


@cache
def _digest(folder: Path) -> str:
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return f"_{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
