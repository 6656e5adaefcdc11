"""Local LDA: rank blocks of columns by how well clusters of each class stand apart."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from featsieve.core.base import Selector
from featsieve.core.parameters import Positive
from featsieve.core.ranking import Deferred, Ranking
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.errors import InputError, listed
from featsieve.methods.local_lda.details import describe_blocks
from featsieve.methods.local_lda.kernels.clusters import Rule
from featsieve.methods.local_lda.lines import MOST_CLASSES, Trial
from featsieve.methods.local_lda.relevance import Block, Relevance, list_blocks, score_blocks
from featsieve.methods.local_lda.view import plot_block, view

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LocalLDA(Selector):
    """Score blocks of columns by linear discriminant analysis of the clusters within each class.

    It sees a class that has several modes, which ordinary LDA misses. It needs classes.

    Parameters
    ----------
    n_features_to_select : int, float or "auto", default="auto"
        How many blocks to keep. A column in no block is a block of its own.
    criterion : {"adjusted", "bounded", "plain"}, default="adjusted"
        "adjusted" is 0 at chance and at most 1 for each direction. The others are the raw scores
        along Fisher's directions, which also reward noise that has several modes.
    n_permutations : int, default=20
        Label shuffles that set the chance level of "adjusted", from 5 to 1,000.
    shrinkage : float, optional
        Added to the diagonal of the standardised within-class covariance. By default the block's
        width over the number of rows, or of groups.
    eps_factor : float, default=0.9
        DBSCAN's radius is this times the class's standard deviation times n ** -0.2, for a class
        of n rows.
    min_samples : int, optional
        The rows within that radius that make a core point. By default max(3, round(ln n)).

    Attributes
    ----------
    block_scores_ : dict
        Each block's score by its name, best first.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import LocalLDA
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> blocks = {"sepal": "sepal*", "petal": "petal*"}
    >>> list(LocalLDA(blocks=blocks, n_features_to_select=1).fit(X, y).block_scores_)
    ['petal', 'sepal']
    """

    criterion: Literal["adjusted", "bounded", "plain"] = "adjusted"
    n_permutations: Annotated[int, Meta(ge=5, le=1000)] = 20
    shrinkage: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    eps_factor: Annotated[float, Meta(gt=0, le=1e6)] = 0.9
    min_samples: Annotated[Positive, Meta(le=1_000_000)] | None = None

    traits = Traits(
        "local-lda",
        "Whole blocks of columns, for classes that are not Gaussian",
        numeric_target=False,
        stays_sparse=True,
        scores_blocks=True,
        screen="local LDA",
        score="how well the block separates clusters of the classes, summed over its directions",
        procedure="Blocks of columns were ranked by linear discriminant analysis between clusters "
        "of the classes.",
    )

    _describe_details = staticmethod(view)

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        """Every column gets its block's score.

        `details` holds "criterion", "block_scores" (name to score, best first) and "blocks" (name
        to what `block_details` returns, for as many as fit; named blocks come first).
        """
        _check_classes(data)
        blocks = list_blocks(data)
        _check_names(blocks)
        found = score_blocks(data.table, blocks, self._trial(data))
        scores = np.array([relevance.score for relevance in found])
        sources = np.concatenate([block.source for block in blocks])
        owners = np.empty(data.n_columns, np.intp)
        owners[sources] = np.repeat(np.arange(len(blocks)), [len(b.source) for b in blocks])
        names = np.array([block.name for block in blocks], object)
        facts = {"block": names[owners]} if data.block_names else {}
        details = Deferred(partial(self._details, data, blocks, found))
        return Ranking(scores[owners], facts=facts, details=details)

    def _details(
        self, data: Dataset, blocks: list[Block], found: list[Relevance]
    ) -> dict[str, Any]:
        # A named block scores 0 if none of its columns is usable.
        named = dict.fromkeys(data.block_names, 0.0)
        by_name = named | {b.name: r.score for b, r in zip(blocks, found, strict=True)}
        first = sorted(
            range(len(blocks)), key=lambda at: (blocks[at].name not in named, -found[at].score)
        )
        return {
            "criterion": self.criterion,
            "block_scores": dict(sorted(by_name.items(), key=lambda item: -item[1])),
            "blocks": describe_blocks(
                [blocks[at] for at in first],
                [found[at] for at in first],
                data.table.names,
                [str(label) for label in np.asarray(data.classes)],
            ),
        }

    def _trial(self, data: Dataset) -> Trial:
        adjusted = self.criterion == "adjusted"
        if not adjusted and self.n_permutations != LocalLDA.n_permutations:
            raise InputError(
                f"The criterion {self.criterion!r} uses no permutations. Leave n_permutations out, "
                "or use criterion='adjusted'."
            )
        rule = Rule(
            float(self.eps_factor), int(self.min_samples or 0), self.criterion != "plain", adjusted
        )
        n_permutations = self.n_permutations if adjusted else 0
        return Trial.draw(data, rule, self.shrinkage, n_permutations, self._seed)

    @property
    def block_scores_(self) -> dict[str, float]:
        """Each block's score, best first. A lone column goes by its own name."""
        return dict(self.details_.get("block_scores", {}))

    def block_details(self, name: object) -> dict[str, Any]:
        """What was found in a block, as plain JSON. Lists by class follow "classes".

        The keys are "name", "score", "classes", "class_scores" and "directions". A direction has
        "kind", "weights" (by column), "score", "class_scores", "noise_shares", "clusters", and
        "histograms" of equal bins over "span".
        """
        described: dict[str, dict[str, Any]] = self.details_.get("blocks", {})
        if str(name) in described:
            return described[str(name)]
        if str(name) in self.block_scores_:
            raise InputError(
                f"The block {str(name)!r} has no details: none of its columns is usable, or it "
                f"ranks below the {len(described):,} that are described. Fit on its columns alone."
            )
        raise InputError(f"There is no block {str(name)!r}. Use one of {listed([*described])}.")

    def plot_block(self, name: object, ax: Axes | None = None) -> Axes:
        """Draw a block's classes and their clusters along each of its directions."""
        return plot_block(self.block_details(name), ax=ax)


def _check_classes(data: Dataset) -> None:
    if data.n_classes > MOST_CLASSES:
        raise InputError(
            f"Local LDA takes up to {MOST_CLASSES} classes, but the target has "
            f"{data.n_classes:,}. Merge rare classes, or use the univariate method."
        )


def _check_names(blocks: list[Block]) -> None:
    uses = Counter(block.name for block in blocks)
    if clashes := [name for name, count in uses.items() if count > 1]:
        raise InputError(
            f"{listed(clashes)} names both a block and a column outside it. Rename the block, or "
            "put the column in it."
        )
