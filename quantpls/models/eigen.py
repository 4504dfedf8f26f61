"""The leading eigenvectors of a batch of symmetric matrices."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from quantpls.arrays import Floats

# LAPACK's selective routine is the faster one when it is asked for at most one eigenvector in this many.
SELECTIVE_RATIO = 4.5
# Inverse iteration usually reaches full precision from eigenvalues this rough, relative to their mean.
ROUGH = 1e-7
RESIDUAL_TOLERANCE = 1e-12


def leading_eigenpairs(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """Eigenvalues (B, count), largest first, and eigenvectors (B, count, size); zeros past `size`."""
    if count * SELECTIVE_RATIO > matrices.shape[-1]:
        return _from_all(matrices, count)
    vectors = _rough_leading_vectors(matrices, count)
    images = vectors @ matrices
    values = np.vecdot(vectors, images)
    residuals = np.linalg.norm(images - values[..., None] * vectors, axis=-1)
    # Close or tiny eigenvalues need more than the rough search gives.
    unsure = ~(residuals < RESIDUAL_TOLERANCE * values).all(axis=-1)
    if unsure.any():
        values[unsure], vectors[unsure] = _from_all(matrices[unsure], count)
    return values, vectors


def _from_all(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    batch, size, _ = matrices.shape
    values, vectors = np.zeros((batch, count)), np.zeros((batch, count, size))
    every_value, every_vector = np.linalg.eigh(matrices)
    values[:, :size] = every_value[:, ::-1][:, :count]
    vectors[:, :size] = every_vector.mT[:, ::-1][:, :count]
    return values, vectors


def _rough_leading_vectors(matrices: Floats, count: int) -> Floats:
    """Zeros for a matrix on which LAPACK fails."""
    batch, size, _ = matrices.shape
    vectors = np.zeros((batch, count, size))
    matrix, found_values, found_vectors = np.empty((size, size)), np.empty(size), np.empty((count, size))
    # This much workspace makes LAPACK reduce about 8 columns at a time, which suits small matrices.
    work, integer_work = np.empty(16 * size), np.empty(6 * size, np.intc)
    found, status, tolerance = ctypes.c_int(), ctypes.c_int(), ctypes.c_double()
    n, first = ctypes.byref(ctypes.c_int(size)), ctypes.byref(ctypes.c_int(size - count + 1))
    unused = ctypes.byref(ctypes.c_double())
    arguments = (
        *(b"V", b"I", b"L", n, matrix.ctypes.data, n, unused, unused, first, n, ctypes.byref(tolerance)),
        *(ctypes.byref(found), found_values.ctypes.data, found_vectors.ctypes.data, n),
        *(work.ctypes.data, ctypes.byref(ctypes.c_int(work.size))),
        *(integer_work[size:].ctypes.data, integer_work.ctypes.data, ctypes.byref(status)),
    )
    for position, mean in enumerate(np.trace(matrices, axis1=1, axis2=2) / size):
        matrix[...], tolerance.value = matrices[position], ROUGH * mean
        _dsyevx()(*arguments)
        if not status.value and found.value == count:
            vectors[position] = found_vectors[::-1]
    return vectors


@cache
def _dsyevx() -> Callable[..., None]:
    """SciPy's LAPACK routine by its C address: its Python wrapper would keep other threads waiting."""
    from scipy.linalg import cython_lapack

    capsule = cython_lapack.__pyx_capi__["dsyevx"]
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 20)(address(capsule, name(capsule)))
