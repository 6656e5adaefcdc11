"""What can be chosen about fusion."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The loss is w * (MSE + beta * KL(rho)) + (1 - w) * cross-entropy. Depth 0 means PCA."""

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
