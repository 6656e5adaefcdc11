"""Quick results to draw, and a page taken apart."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

from featsieve import Univariate, evaluate

ODD_NAMES = ["<script>alert(1)</script>", "=1+1", r"$\x$", "年龄", '"><img src=x>', "{{ 7*7 }}"]
ODD_CLASSES = ["<b>ill</b>", r"$\well$"]
QUICK = {"n_folds": 3, "repeats": 1, "model": "logistic"}


def odd_table(n_rows=90):
    """Every odd name predicts, and the first has a near copy."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 2
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)) + 1.5 * y[:, None], columns=ODD_NAMES)
    X["</td>twin"] = X[ODD_NAMES[0]] + 0.05 * rng.normal(size=n_rows)
    X["noise"] = rng.normal(size=n_rows)
    return X, np.array(ODD_CLASSES)[y]


def many_classes(n_classes=30):
    """Each of the first six columns sets one of the last classes apart."""
    y = np.arange(12 * n_classes) % n_classes
    X = np.random.default_rng(0).normal(size=(len(y), 8))
    X[:, :6] += 6 * (y[:, None] == n_classes - 1 - np.arange(6))
    return X, np.array([f"a long name {code:02}" for code in y])


def quickly(X, y, n=2, **options):
    return evaluate(Univariate(n_features_to_select=n), X, y, **QUICK | options)


def widened(features, n_columns, letters=14):
    """The table of `explain()` for many more columns, with names that do not compress."""
    rng = np.random.default_rng(0)
    names = rng.integers(97, 123, (n_columns, letters), np.uint8).view(f"S{letters}")[:, 0]
    more = features.iloc[[-1] * n_columns].assign(
        column=names.astype(str), score=np.sort(rng.random(n_columns))[::-1]
    )
    return pd.concat([features, more], ignore_index=True).assign(rank=lambda f: f.index + 1)


class Page(HTMLParser):
    """`tags` with their attributes, and the `texts` inside each kind of tag."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(html)

    @classmethod
    def of(cls, result, folder):
        result.to_html(folder / "report.html")
        return cls((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts.setdefault(self.tags[-1][0], []).append(" ".join(text.split()))

    def count(self, tag):
        return sum(name == tag for name, _ in self.tags)

    @property
    def text(self):
        shown = (texts for tag, texts in self.texts.items() if tag not in ("style", "script"))
        return " ".join(text for texts in shown for text in texts)
