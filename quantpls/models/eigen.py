"""The leading eigenvectors of a batch of symmetric matrices."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from quantpls.arrays import Floats

# LAPACK's selective routine is the faster one when it is asked for at most one eigenvector in this many.
SELECTIVE_RATIO = 7


def leading_eigenpairs(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """Eigenvalues (B, count), largest first, and eigenvectors (B, count, size); zeros past `size`."""
    batch, size, _ = matrices.shape
    values, vectors = np.zeros((batch, count)), np.zeros((batch, count, size))
    if count * SELECTIVE_RATIO <= size:
        _select(matrices, values[:, ::-1], vectors[:, ::-1])
    else:
        every_value, every_vector = np.linalg.eigh(matrices)
        values[:, :size] = every_value[:, ::-1][:, :count]
        vectors[:, :size] = every_vector.mT[:, ::-1][:, :count]
    return values, vectors


def _select(matrices: Floats, values: Floats, vectors: Floats) -> None:
    """Fills in the largest eigenpairs, in rising order."""
    _, count, size = vectors.shape
    matrix, found_values, found_vectors = np.empty((size, size)), np.empty(size), np.empty((count, size))
    work, integer_work = np.empty(64 * size), np.empty(10 * size, np.intc)
    support, found, status = np.empty(2 * size, np.intc), ctypes.c_int(), ctypes.c_int()
    n, first = ctypes.byref(ctypes.c_int(size)), ctypes.byref(ctypes.c_int(size - count + 1))
    zero = ctypes.byref(ctypes.c_double(0))
    arguments = (
        *(b"V", b"I", b"L", n, matrix.ctypes, n, zero, zero, first, n, zero, ctypes.byref(found)),
        *(found_values.ctypes, found_vectors.ctypes, n, support.ctypes),
        *(work.ctypes, ctypes.byref(ctypes.c_int(work.size))),
        *(integer_work.ctypes, ctypes.byref(ctypes.c_int(integer_work.size)), ctypes.byref(status)),
    )
    for position, source in enumerate(matrices):
        matrix[...] = source
        _dsyevr()(*arguments)
        if status.value or found.value != count:
            # Bisection can lose count among equal eigenvalues; LAPACK's remedy is to compute them all.
            every_value, every_vector = np.linalg.eigh(source)
            found_values[:count], found_vectors[...] = every_value[-count:], every_vector.T[-count:]
        values[position], vectors[position] = found_values[:count], found_vectors


@cache
def _dsyevr() -> Callable[..., None]:
    """SciPy's LAPACK routine by its C address: its Python wrapper would keep other threads waiting."""
    from scipy.linalg import cython_lapack

    capsule = cython_lapack.__pyx_capi__["dsyevr"]
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 21)(address(capsule, name(capsule)))
