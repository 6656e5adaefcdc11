import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from featsieve import LocalLDA
from featsieve.methods.local_lda.view import plot_block


def fitted(labels):
    rng = np.random.default_rng(0)
    part = np.arange(600) % (2 * len(labels))
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=[r"$\a$", "b", "c"])
    X[r"$\a$"] += 8 * part
    selector = LocalLDA(blocks={r"$\p$": "*"}, n_features_to_select=1)
    return selector.fit(X, np.array(labels)[part % len(labels)])


@pytest.mark.parametrize("labels", [["no", r"$\y$"], ["a", "b", "c", "d"]])
def test_each_direction_shows_every_class_and_cluster(labels):
    details = fitted(labels).block_details(r"$\p$")
    ax = Figure().subplots()
    assert plot_block(details, ax=ax) is ax
    for panel, direction in zip(ax.child_axes or [ax], details["directions"], strict=True):
        assert [tick.get_text() for tick in panel.get_yticklabels()] == details["classes"]
        bars = [bar[:, 0].tolist() for bar in panel.collections[-1].get_segments()]
        assert bars == [[cluster["low"], cluster["high"]] for cluster in direction["clusters"]]
    ax.figure.savefig(io.BytesIO())  # fails if a name is read as mathematics


def test_the_selector_opens_a_figure():
    ax = fitted(["a", "b"]).plot_block(r"$\p$")
    assert ax.get_title(loc="left").startswith(r"$\p$: score 0.")
    pyplot.close(ax.figure)
