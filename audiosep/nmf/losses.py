"""β-divergences between data V and a model U (Févotte & Idier 2011).

A loss gives its value and two parts (A, B), where B − A is its derivative in U. The formulas are
elementwise, so they serve NumPy arrays, PyTorch tensors and the compiled kernels alike.
"""

from ..errors import check_choice, check_number
from .arrays import Array, log

BETAS = {"is": 0.0, "kl": 1.0, "frobenius": 2.0}


def check_loss(loss: str | float) -> float:
    """The β of a loss given by name or by number."""
    if isinstance(loss, str):
        return BETAS[check_choice("loss", loss, BETAS)]
    return check_number("loss", loss, -1, 4)


def is_parts(V: Array, U: Array) -> tuple[Array, Array]:
    B = 1 / U
    return V * B * B, B


def is_divergence(V: Array, U: Array) -> Array:
    ratio = V / U
    return ratio - 1 - log(ratio)


def kl_divergence(V: Array, U: Array) -> Array:
    return V * log(V / U) + (U - V)


def frobenius_divergence(V: Array, U: Array) -> Array:
    return (V - U) * (V - U) * 0.5


def beta_parts(V: Array, U: Array, beta: float) -> tuple[Array, Array]:
    B = U ** (beta - 1)
    return V / U * B, B


def beta_divergence(V: Array, U: Array, beta: float) -> Array:
    B = U ** (beta - 1)  # in this form it is exactly zero where V = U, however large the powers
    return (V * (V ** (beta - 1) - B) / (beta - 1) - B * (V - U)) / beta


def parts(V: Array, U: Array, beta: float) -> tuple[Array, Array]:
    return is_parts(V, U) if beta == 0 else beta_parts(V, U, beta)


def divergence(V: Array, U: Array, beta: float) -> Array:
    if beta == 0:
        return is_divergence(V, U)
    if beta == 1:
        return kl_divergence(V, U)
    if beta == 2:
        return frobenius_divergence(V, U)
    return beta_divergence(V, U, beta)


def powers(beta: float) -> tuple[float, float]:
    """The lowest and highest power of a factor in the loss's majoriser."""
    return min(beta - 1, 1), max(beta, 1)
