"""A kernel that is not marked as allocating would silently leak any array that it got from another."""

import importlib
import pkgutil

from numba.core.dispatcher import Dispatcher

import clustering
import streams.assembly


def kernels():
    for package in (clustering, streams.assembly):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield from (
                one for one in vars(importlib.import_module(found.name)).values() if isinstance(one, Dispatcher)
            )


def gives_arrays(kernel):
    return "ndarray" in str(kernel.py_func.__annotations__["return"])


def test_only_allocating_kernels_get_or_give_arrays():
    plain = {kernel for kernel in kernels() if not kernel.targetoptions["_nrt"]}
    assert len(plain) > 50 and any(map(gives_arrays, kernels()))
    for kernel in plain:
        named = [kernel.py_func.__globals__.get(name) for name in kernel.py_func.__code__.co_names]
        assert not any(gives_arrays(one) for one in [kernel, *named] if isinstance(one, Dispatcher)), kernel
