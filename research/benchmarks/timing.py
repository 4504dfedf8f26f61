"""Clocks and memory gauges for the benchmarks."""

import multiprocessing
import os
import resource
import subprocess
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

_BYTES = 1 if sys.platform == "darwin" else 1024


def seconds(work: Callable[[], object], repeat: int = 5) -> float:
    """The median of so many calls, after one that warms up. With 0, that first call."""
    first = timeit.timeit(work, number=1)
    number = max(1, int(0.05 / first))
    return float(np.median(timeit.repeat(work, number=number, repeat=repeat))) / number if repeat else first


def in_turns(one: Callable[[], object], other: Callable[[], object], repeat: int) -> tuple[float, float]:
    """The median seconds of each. Taking turns keeps a machine's changing speed out of their ratio."""
    one_median, other_median = np.median(
        [[seconds(one, 0), seconds(other, 0)] for _ in range(repeat)], axis=0
    )
    return float(one_median), float(other_median)


def peak_bytes() -> int:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that earlier work leaves no mark on time or memory."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def command(*words: object) -> tuple[float, int]:
    """The seconds and peak bytes of a quantpls command."""
    began = timeit.default_timer()
    line = [sys.executable, "-m", "quantpls", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    return timeit.default_timer() - began, usage.ru_maxrss * _BYTES
