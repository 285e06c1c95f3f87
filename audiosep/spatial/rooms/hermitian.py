"""Arithmetic on small complex vectors and Hermitian matrices, for kernels: each SIMD lane holds another bin's.

Both are stored as rows of real numbers, with a column for each bin. A vector of `size` entries takes
2·size rows: real, imaginary, real, and so on. A Hermitian matrix is packed into size² rows. For i ≥ j,
row i·size + j holds the real part of entry (i, j), and for i > j row j·size + i holds its imaginary part.

Arguments named `column` say where the lanes start. Arrays that come without one are scratch, one vector wide.
"""

from typing import Any

from ...compute.jit import helper
from ...compute.lanes import load, store


@helper
def load_complex(vector: Any, index: int, column: int) -> Any:
    return load(vector, 2 * index, column), load(vector, 2 * index + 1, column)


@helper
def store_complex(vector: Any, index: int, column: int, real: Any, imag: Any) -> None:
    store(vector, 2 * index, column, real)
    store(vector, 2 * index + 1, column, imag)


@helper
def load_entry(matrix: Any, i: int, j: int, column: int, size: int) -> Any:
    if i > j:
        return load(matrix, i * size + j, column), load(matrix, j * size + i, column)
    if i < j:
        return load(matrix, j * size + i, column), 0 - load(matrix, i * size + j, column)
    real = load(matrix, i * size + i, column)
    return real, real * 0


@helper
def store_entry(matrix: Any, i: int, j: int, column: int, size: int, real: Any, imag: Any) -> None:
    if i > j:
        store(matrix, i * size + j, column, real)
        store(matrix, j * size + i, column, imag)
    elif i < j:
        store(matrix, j * size + i, column, real)
        store(matrix, i * size + j, column, 0 - imag)
    else:
        store(matrix, i * size + i, column, real)


@helper
def copy_column(matrix: Any, j: int, column: int, size: int, out: Any) -> None:
    for i in range(size):
        real, imag = load_entry(matrix, i, j, column, size)
        store_complex(out, i, 0, real, imag)


@helper
def set_diagonal(matrix: Any, value: float, size: int) -> None:
    """matrix = value · I"""
    for row in range(size * size):
        store(matrix, row, 0, 0.0)
    for i in range(size):
        store(matrix, i * size + i, 0, value)


@helper
def add_scaled(matrix: Any, column: int, other: Any, other_column: int, weight: Any, size: int) -> None:
    """matrix += weight · other"""
    for row in range(size * size):
        store(matrix, row, column, load(matrix, row, column) + weight * load(other, row, other_column))


@helper
def add_outer(matrix: Any, vector: Any, column: int, weight: Any, size: int) -> None:
    """matrix += weight · vector vectorᴴ"""
    for i in range(size):
        real, imag = load_complex(vector, i, column)
        weighted_real = real * weight
        weighted_imag = imag * weight
        diagonal = i * size + i
        store(matrix, diagonal, 0, load(matrix, diagonal, 0) + weighted_real * real + weighted_imag * imag)
        for j in range(i):
            real, imag = load_complex(vector, j, column)
            below = i * size + j
            above = j * size + i
            store(matrix, below, 0, load(matrix, below, 0) + weighted_real * real + weighted_imag * imag)
            store(matrix, above, 0, load(matrix, above, 0) + weighted_imag * real - weighted_real * imag)


@helper
def trace(matrix: Any, size: int) -> Any:
    total = load(matrix, 0, 0)
    for i in range(1, size):
        total = total + load(matrix, i * size + i, 0)
    return total


@helper
def trace_of_product(matrix: Any, column: int, other: Any, size: int) -> Any:
    """tr(matrix · other), in which each packed entry off the diagonal counts twice."""
    every = diagonal = load(other, 0, 0) * 0
    for row in range(size * size):
        every = every + load(matrix, row, column) * load(other, row, 0)
    for row in range(0, size * size, size + 1):
        diagonal = diagonal + load(matrix, row, column) * load(other, row, 0)
    return every + every - diagonal


@helper
def row_times(matrix: Any, i: int, column: int, vector: Any, vector_column: int, size: int) -> Any:
    """Entry i of matrix · vector."""
    total_real = total_imag = load(vector, 0, vector_column) * 0
    for j in range(size):
        entry_real, entry_imag = load_entry(matrix, i, j, column, size)
        real, imag = load_complex(vector, j, vector_column)
        total_real = total_real + entry_real * real - entry_imag * imag
        total_imag = total_imag + entry_real * imag + entry_imag * real
    return total_real, total_imag


@helper
def sweep(matrix: Any, pivots: Any, size: int) -> Any:
    """Turn a positive definite matrix into minus its inverse (Goodnight 1979), and return its determinant."""
    determinant = load(matrix, 0, 0) * 0 + 1
    for j in range(size):
        copy_column(matrix, j, 0, size, pivots)
        pivot = load(pivots, 2 * j, 0)
        determinant = determinant * pivot
        scale = 1 / pivot
        add_outer(matrix, pivots, 0, 0 - scale, size)
        for i in range(size):
            real, imag = load_complex(pivots, i, 0)
            store_entry(matrix, i, j, 0, size, real * scale, imag * scale)
        store(matrix, j * size + j, 0, 0 - scale)
    return determinant
