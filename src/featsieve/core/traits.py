"""What a method declares about itself. Cheap to import, since the command lists it."""

from dataclasses import KW_ONLY, dataclass

F_TEST, MIC = "the F-test", "MIC"


@dataclass(frozen=True)
class Traits:
    """What a method declares about itself, as the `traits` of its class. A subclass inherits it.

    Every method takes classes, categories, missing values, weights and groups. The flags say the
    rest, and the common tests check them.

    Parameters
    ----------
    name : str, optional
        The value of `--method`.
    summary : str, optional
        Its line in `featsieve methods`.
    numeric_target : bool, default=True
        Whether it does regression too. If not, a numeric target is refused.
    fits_cox : bool, default=False
        Whether it uses Cox's likelihood for survival. Any other that does regression gets the
        martingale residuals as its target.
    stays_sparse : bool, default=False
        Whether it keeps a sparse table sparse.
    finds_interactions : bool, default=False
        Whether it finds columns that matter only together.
    scores_blocks : bool, default=False
        Whether it scores and counts blocks, and not columns.
    uses_gpu : bool, default=False
        Whether it takes `device="gpu"`.
    model : str, default="auto"
        The default model of `evaluate`.
    screen : str, optional
        The score that shortlists the columns of a table too large for memory. Any but the F-test,
        which is the default, and MIC is the method's own.
    score : str, optional
        What its scores are, to complete "The score is ..." in the report.
    procedure : str, optional
        A sentence on what it did, for methods.md.

    Examples
    --------
    >>> from featsieve import ReliefF
    >>> ReliefF.traits.name, ReliefF.traits.finds_interactions
    ('relieff', True)
    """

    name: str = ""
    summary: str = ""
    _: KW_ONLY
    numeric_target: bool = True
    fits_cox: bool = False
    stays_sparse: bool = False
    finds_interactions: bool = False
    scores_blocks: bool = False
    uses_gpu: bool = False
    model: str = "auto"
    screen: str = F_TEST
    score: str = "the selector's own measure of a column's importance"
    procedure: str = ""
