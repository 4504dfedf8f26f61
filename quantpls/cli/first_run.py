"""Shortens the first run after installing, in which the inner loops are compiled.

Numba compiles one function at a time. So a second process takes those that a study needs last, and leaves
them in the cache.
"""

import gc
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from numba.core.event import Event, Listener, install_listener


class _Helper(Listener):
    process: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Event) -> None:
        if self.process is None:
            if sys.stderr.isatty():
                print(
                    "Compiling for this machine. Only the first run takes these few seconds.", file=sys.stderr
                )
            quiet = subprocess.DEVNULL
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__], stdout=quiet, stderr=quiet
            )
            # The compiler's many objects would have the collector go through all libraries again and again.
            gc.freeze()

    def on_end(self, event: Event) -> None:
        """Numba requires it."""


class _HeldSignals(Listener):
    """An interrupt inside the compiler would be lost, or break it. So it waits for the function's end."""

    def __init__(self) -> None:
        self._held: list[int] = []
        self._handlers: list[dict[int, Any]] = []

    def on_start(self, event: Event) -> None:
        if current_thread() is main_thread():
            stops = signal.SIGINT, signal.SIGTERM
            self._handlers.append(
                {each: signal.signal(each, lambda got, _: self._held.append(got)) for each in stops}
            )

    def on_end(self, event: Event) -> None:
        if current_thread() is main_thread():
            for number, handler in self._handlers.pop().items():
                signal.signal(number, handler)
            if self._held:
                signal.raise_signal(self._held.pop())


@contextmanager
def sharing_compilation() -> Iterator[None]:
    helper = _Helper()
    try:
        with (
            install_listener("numba:compile", helper),
            install_listener("numba:compiler_lock", _HeldSignals()),
        ):
            yield
    finally:
        if helper.process:
            helper.process.terminate()
            helper.process.wait()


def compile_last_steps() -> None:
    """By fitting, applying and scoring a model of one signal."""
    from quantpls.data.store import ColumnStore
    from quantpls.evaluation.correlation import rank_correlation
    from quantpls.models.methods.pcr import pcr
    from quantpls.models.methods.pls import pls
    from quantpls.models.training import Training
    from quantpls.threads import workers
    from quantpls.walkforward.forecast import Forecaster

    one, matrix = np.ones((1, 1)), np.ones((1, 1, 1))
    for method in (pls, pcr):
        method(Training(matrix, one, one, matrix, None), 1).coefficients()
    with workers() as pool:
        Forecaster(matrix, one, one, one, one, True, True).predict(
            ColumnStore(one, np.arange(1)), np.arange(2), pool
        )
    rank_correlation(one, one)


if __name__ == "__main__":
    gc.disable()
    compile_last_steps()
