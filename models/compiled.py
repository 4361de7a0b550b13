"""Compiles functions to machine code, with Numba."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import event
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
_BLAS = "scipy.linalg.cython_blas"
_PROGRESS_SECONDS = 3
_log = logging.getLogger("bankwire.compiling")

_sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_VERSION = crc32(b"".join(source for source in _sources if b"models.compiled" in source))

# This module of Numba's would load SciPy, only to see if it is there: a fifth of start-up.
if sys.modules.setdefault(_BLAS, cast(Any, None)) is None:
    with suppress(ImportError):
        import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


class _Progress(event.Listener):
    """Logs a line now and then while Numba compiles, which it doesn't if it has the code."""

    steps, due = 0, 0.0

    def on_start(self, started: Any) -> None:
        self.steps += started.data["dispatcher"].py_func.__module__.startswith("models.")
        while self.steps and before_compiling:
            before_compiling.pop()()
        if self.steps and time.monotonic() > self.due:
            self.due = time.monotonic() + _PROGRESS_SECONDS
            _log.info("Compiling for this machine, which is done only once: step %d", self.steps)

    def on_end(self, _: object) -> None:
        pass


before_compiling: list[Callable[[], object]] = []
"""Each of these is called once, if this process has to compile."""

event.register("numba:compile", _Progress())  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compile a function on first use. It releases the GIL while it runs.

    The machine code is kept on disk, or only in memory where no cache folder can be written.
    """
    # Numba names its cache after the function, and watches only that function's file. With this
    # name, a change to any file that uses models.compiled starts afresh, so they can share code.
    function.__qualname__ += f"_{_VERSION:08x}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a function into each kernel that calls it. That is much quicker than a kernel."""
    return register_jitable(**_OPTIONS)(function)


@inlined
def best(scores: Any) -> int:
    """In a kernel, the place of the highest score. `argmax` takes far longer to compile."""
    top = 0
    for at in range(len(scores)):
        top = at if scores[at] > scores[top] else top
    return top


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
