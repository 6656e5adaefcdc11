"""What a method declares about itself. Cheap to import, since the command lists it."""

from dataclasses import KW_ONLY, dataclass

F_TEST, MIC = "the F-test", "MIC"


@dataclass(frozen=True)
class Traits:
    """The `traits` of a selector's class, which the common tests check.

    Every method takes classes, categories, missing values, weights and groups. The flags say the
    rest. `name` is the value of `--method`, and `model` the default model. `screen` is the score
    that shortlists the columns of a table too large for memory; any but the F-test and MIC is the
    method's own.
    """

    name: str = ""
    summary: str = ""
    _: KW_ONLY
    numeric_target: bool = True
    stays_sparse: bool = False
    finds_interactions: bool = False
    scores_blocks: bool = False
    uses_gpu: bool = False
    model: str = "forest"
    screen: str = F_TEST
