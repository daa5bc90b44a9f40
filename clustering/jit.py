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
    # The cache file is named after the function, so a name that depends on its folder and this one never goes stale.
    function.__qualname__ += _digest(Path(inspect.getfile(function)).parent)
    options: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if template := getattr(compiled, "get_call_template", None):  # absent under NUMBA_DISABLE_JIT
        # Left alone, numba compiles a kernel anew for each constant that it is called with.
        compiled.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    return cast(Function, compiled)


@cache
def _digest(folder: Path) -> str:
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return f"_{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
