"""Compiles inner loops with Numba, on first use, and keeps the machine code for later runs.

A compiled function fills arrays that it is given. They are all C-contiguous and writable, as any other
layout would be compiled anew. Numba notices changes only in a function's own file: after editing this one,
delete the `__pycache__` folders.
"""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])
# These functions allocate nothing and are never C callbacks, so that code need not be compiled or run.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """A damaged file or a full disk costs only the time to compile."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(EOFError, UnpicklingError, OSError):
            return super().load_overload(*arguments)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


def compiled(function: Function, reorder: bool = False) -> Function:
    """Other threads run meanwhile, and dividing by zero gives infinity or NaN, as in NumPy."""
    fastmath = {"reassoc", "contract"} if reorder else False
    dispatcher: Any = numba.njit(function, nogil=True, error_model="numpy", fastmath=fastmath, **_LEAN)
    # With no folder to write to, each process compiles for itself.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher


def reordered(function: Function) -> Function:
    """As `compiled`, but free to add in any order, so not for taking an anchor off large values."""
    return compiled(function, reorder=True)
