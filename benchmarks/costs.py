"""The cost of a factorisation, computed without audiosep, and the budgets in which a solver may reach a peer's."""

import numpy as np

BETA = {"is": 0, "kl": 1, "frobenius": 2}
BUDGETS = (3, 5, 8, 11, 15, 20, 26, 34, 44, 57, 75, 100, 130, 170, 220, 400)  # iterations


def cost(V: np.ndarray, W: np.ndarray, H: np.ndarray, beta: int) -> float:
    V = V.astype(float)
    U = W.astype(float) @ H + 1e-12
    if beta == 0:
        return float(np.sum(V / U - np.log(V / U) - 1))
    if beta == 1:
        return float(np.sum(V * np.log(V / U) - V + U))
    return float(np.sum((V - U) ** 2) / 2)
