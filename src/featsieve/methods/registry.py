"""One record per method. It drives the command, the table of methods and the common tests."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from featsieve.errors import InputError, listed

if TYPE_CHECKING:
    from featsieve.core.base import Selector

F_TEST, MIC = "the F-test", "MIC"


class Method(NamedTuple):
    """Every method takes classes, categories, missing values, weights and groups.

    `view` is the module of `report.views` that draws its details. `screen` is the score that thins
    a table too large for memory; any but the F-test and MIC is the method's own.
    """

    name: str
    module: str
    class_name: str
    summary: str
    numeric_target: bool = True
    stays_sparse: bool = False
    finds_interactions: bool = False
    scores_blocks: bool = False
    uses_gpu: bool = False
    model: str = "forest"
    view: str | None = None
    screen: str = F_TEST

    def selector_class(self) -> type[Selector]:
        module = import_module(f"featsieve.methods.{self.module}")
        return getattr(module, self.class_name)  # type: ignore[no-any-return]


_RECORDS = (
    Method(
        "auto",
        "auto.selector",
        "AutoSelector",
        "The default: main effects and interactions, without redundancy",
        stays_sparse=True,
        finds_interactions=True,
    ),
    Method(
        "relieff",
        "relief.relieff",
        "ReliefF",
        "Columns that tell near neighbours of different classes apart",
        stays_sparse=True,
        finds_interactions=True,
        uses_gpu=True,
    ),
    Method(
        "fused-relieff",
        "fused_relieff.selector",
        "FusedReliefF",
        "Merges redundant columns with an autoencoder, then ReliefF",
        finds_interactions=True,
        uses_gpu=True,
        view="fused_relieff",
    ),
    Method(
        "mic-gini",
        "mic_gini.selector",
        "MICGini",
        "MIC filters, then Gini ranking; for imbalanced classes",
        stays_sparse=True,
        model="balanced-svm",
        view="mic_gini",
        screen=MIC,
    ),
    Method(
        "xgboost",
        "elimination.xgboost",
        "XGBoostElimination",
        "Backward elimination for wide tables of numbers, categories and text",
        stays_sparse=True,
        finds_interactions=True,
        uses_gpu=True,
        model="xgboost",
        view="elimination",
    ),
    Method(
        "local-lda",
        "local_lda.selector",
        "LocalLDA",
        "Whole blocks of columns, for classes that are not Gaussian",
        numeric_target=False,
        stays_sparse=True,
        scores_blocks=True,
        view="local_lda",
        screen="local LDA",
    ),
    Method(
        "multisurf",
        "relief.multisurf",
        "MultiSURF",
        "A Relief that needs no number of neighbours",
        stays_sparse=True,
        finds_interactions=True,
    ),
    Method(
        "mrmr",
        "mrmr",
        "MRMR",
        "Relevant columns that do not repeat each other",
        stays_sparse=True,
    ),
    Method(
        "boruta",
        "boruta",
        "Boruta",
        "Every column that beats shuffled copies in a forest",
        stays_sparse=True,
        finds_interactions=True,
    ),
    Method(
        "univariate",
        "univariate.selector",
        "Univariate",
        "One test per column, with false-discovery control",
        stays_sparse=True,
    ),
    Method(
        "recursive",
        "elimination.recursive",
        "RecursiveElimination",
        "Backward elimination with any scikit-learn model",
        stays_sparse=True,
        finds_interactions=True,
        view="elimination",
    ),
    Method(
        "stability",
        "stability",
        "StabilitySelection",
        "Columns that a selector keeps choosing on halves of the rows",
        stays_sparse=True,
    ),
)
METHODS = {method.name: method for method in _RECORDS}
DEFAULT_METHOD = "auto"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Use one of {listed(list(METHODS), 20)}.")
    return METHODS[name]


def method_of(selector: object) -> Method | None:
    """A subclass is its nearest parent's method."""
    found = (method_with_class(parent.__name__) for parent in type(selector).__mro__)
    return next((method for method in found if method), None)


def method_with_class(class_name: str) -> Method | None:
    return next((method for method in METHODS.values() if method.class_name == class_name), None)
