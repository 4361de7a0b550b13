"""The one way this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba, keep the machine code on disk, and release the GIL while it runs.

    Numba's cache watches only the function's own file, so kernels never call across files.
    """
    return cast(
        Function,
        numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)(function),
    )


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always")(function))


def _prefetch(_: object, address: Any) -> tuple[Any, Callable[..., None]]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        to_read, keep_close, as_data = number(0), number(3), number(1)
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), to_read, keep_close, as_data]
        )

    return numba.void(address), generate


prefetch = cast(Callable[[int], None], intrinsic(_prefetch))
"""In a kernel, start fetching the memory at an address. It changes no result."""
