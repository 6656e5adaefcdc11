"""What can be chosen about fusion, and what it reports."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The loss is w * (MSE + beta * KL(rho)) + (1 - w) * cross-entropy / H. Depth 0 is PCA."""

    code_size: int
    depth: int
    sparsity: float  # rho
    sparsity_weight: float  # beta
    reconstruction_weight: float  # w
    balanced: bool
    compress_tails: bool
    seed: int

    @property
    def uses_labels(self) -> bool:
        return self.reconstruction_weight < 1

    @property
    def width(self) -> int:
        """How many principal components a network reads, and units each hidden layer has."""
        return 8 * (1 + (self.code_size - 1) // 4)


class History(NamedTuple):
    """How one group's tuning went."""

    losses: tuple[float, ...] = ()  # on the held-out rows, after each round
    best_round: int | None = None  # whose weights were kept; None for the pre-trained ones
