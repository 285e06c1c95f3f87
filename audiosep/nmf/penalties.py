"""Terms added to the loss. Both factors have one component a row: W is (rank, F) and H is (rank, N).

A penalty gives its value and, for each factor that it involves, a `Pull`. It also says which solvers
can take it, so no solver needs to know one penalty from another.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from .arrays import Array, Number, double, log, namespace, row_sums, total


class Pull(NamedTuple):
    """What a penalty does to the step of one factor X."""

    # Additions to the two parts of the gradient, Q − P.
    P: Array = 0
    Q: Array = 0
    # The lowest and highest power of X in the penalty's majoriser, which tell how long a step is safe.
    low: float = 1
    high: float = 1
    # For least squares: Q is ridge · X. With no ridge, Q does not depend on X.
    ridge: float = 0
    # A weight on the IS divergence between neighbouring columns, which P and Q cannot express. It comes alone.
    smoothing: float = 0


@dataclass
class Penalty:
    weight: float

    name: ClassVar[str] = "this penalty"  # its keyword, for messages
    suits_least_squares: ClassVar[bool] = False  # whether it is linear in each factor, or a ridge
    suits_batches: ClassVar[bool] = False  # whether it is a sum over the columns of V
    sets_scale: ClassVar[bool] = False  # whether it changes when W shrinks and H grows to match

    def cost(self, W: Array, H: Array) -> Number:
        raise NotImplementedError

    def on_templates(self, W: Array, H: Array) -> Pull | None:
        return None

    def on_activations(self, W: Array, H: Array) -> Pull | None:
        return None


class Sparsity(Penalty):
    """weight · Σₖ ‖wₖ‖₁ ‖hₖ‖₁: L1 on H, in a form that inflating W cannot dodge (Marmin et al. 2023)."""

    name = "sparsity"
    suits_least_squares = True
    suits_batches = True

    def cost(self, W: Array, H: Array) -> Number:
        return self.weight * total(row_sums(W) * row_sums(H))

    def on_templates(self, W: Array, H: Array) -> Pull:
        return Pull(Q=self.weight * row_sums(H))

    def on_activations(self, W: Array, H: Array) -> Pull:
        return Pull(Q=self.weight * row_sums(W))


@dataclass
class EventSparsity(Penalty):
    """weight · √span · Σₖ ‖eₖ‖₂ ‖hₖ‖₁, for templates that span time. Their envelopes eₖ are their sums at each lag.

    With ‖eₖ‖₁ it would be `Sparsity`, which is the same however a sound's length is shared between wₖ and hₖ.
    """

    span: int

    name = "sparsity"

    def cost(self, W: Array, H: Array) -> Number:
        return total(self._strengths(W) * row_sums(H))

    def on_templates(self, W: Array, H: Array) -> Pull:
        envelopes = self._envelopes(W)
        slopes = self.weight * self.span**0.5 * row_sums(H) * envelopes / row_sums(envelopes**2) ** 0.5
        by_lag = namespace(W).broadcast_to(slopes[:, :, None], (len(W), self.span, W.shape[1] // self.span))
        return Pull(Q=by_lag.reshape(W.shape), high=2)

    def on_activations(self, W: Array, H: Array) -> Pull:
        return Pull(Q=self._strengths(W))

    def _envelopes(self, W: Array) -> Array:
        return W.reshape(len(W), self.span, -1).sum(axis=2)

    def _strengths(self, W: Array) -> Array:
        return self.weight * (self.span * row_sums(self._envelopes(W) ** 2)) ** 0.5


class Ridge(Penalty):
    """½ weight · ‖W‖²."""

    name = "l2"
    suits_least_squares = True
    sets_scale = True

    def cost(self, W: Array, H: Array) -> Number:
        return self.weight / 2 * total(W * W)

    def on_templates(self, W: Array, H: Array) -> Pull:
        return Pull(Q=self.weight * W, high=2, ridge=self.weight)


class Orthogonality(Penalty):
    """¼ weight · ‖G − I‖², where G holds the templates' inner products (Yang & Oja 2011)."""

    name = "orthogonality"
    sets_scale = True

    def cost(self, W: Array, H: Array) -> Number:
        gram = double(W) @ double(W).T
        return self.weight / 4 * (total(gram * gram) - 2 * gram.trace() + len(W))

    def on_templates(self, W: Array, H: Array) -> Pull:
        return Pull(P=self.weight * W, Q=self.weight * (W @ W.T) @ W, high=4)


@dataclass
class Graph(Penalty):
    """½ weight · Σₖ ‖wₖ‖₁² hₖLhₖᵀ, for the Laplacian L of a sparse similarity matrix (Cai et al. 2011)."""

    similarity: Any  # (N, N)
    degrees: Array  # (N,), its row sums

    name = "graph"

    def cost(self, W: Array, H: Array) -> Number:
        return self.weight / 2 * total(row_sums(W) ** 2 * self._roughness(H))

    def on_templates(self, W: Array, H: Array) -> Pull:
        return Pull(Q=self.weight * row_sums(W) * self._roughness(H), high=2)

    def on_activations(self, W: Array, H: Array) -> Pull:
        strength = self.weight * row_sums(W) ** 2
        return Pull(P=strength * self._neighbours(H), Q=strength * H * self.degrees, low=0, high=2)

    def _neighbours(self, H: Array) -> Array:
        return (self.similarity @ H.T).T

    def _roughness(self, H: Array) -> Array:
        """hₖLhₖᵀ for each component, (rank, 1)."""
        return row_sums(H * (H * self.degrees - self._neighbours(H))).clip(min=0)


class Smoothness(Penalty):
    """weight · Σₖ Σₙ d_IS(hₖ,ₙ₋₁ | hₖₙ) (Févotte 2011)."""

    name = "smoothness"

    def cost(self, W: Array, H: Array) -> Number:
        relative_changes = total((H[:, :-1] - H[:, 1:]) / H[:, 1:])
        logarithms = double(log(H[:, 0] / H[:, -1]).sum())  # those of the frames between cancel
        return self.weight * (relative_changes - logarithms)

    def on_activations(self, W: Array, H: Array) -> Pull | None:
        return Pull(low=-1, smoothing=self.weight) if self.weight else None


def smoothed_ratio(P: Array, Q: Array, before: Array, now: Array, after: Array, weight: float) -> Array:
    """P / Q for frames whose neighbours stay put, with the parts that `Smoothness` adds."""
    return (P * now + weight * (before / now)) / (Q * now + weight * (now / after))
