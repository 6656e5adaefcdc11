"""Does a block's Local LDA score say how well a classifier does on that block?

For each block, a class-balanced RBF SVM with default settings is scored by balanced accuracy in
stratified 5-fold cross-validation (grouped by speaker on pd_speech; repeated three times there and
on the mixtures), standardised within each fold. The table gives Spearman's correlation over blocks
between that accuracy and each score. Plain LDA is given in both its usual forms: Fisher's
criterion, the sum of the eigenvalues of Sw^-1 Sb, and the bounded sum of lambda / (1 + lambda).

Each simulated block draws every class from one to three Gaussians, with centres of a random
spread in one or two columns, and has up to six columns of Gaussian or two-humped noise. In half
of the blocks the classes are moved to share one mean; the last rows show each half alone.

The last table gives the mean and standard deviation of the scores of simple layouts over 20
samples with two equal classes. Modes have a standard deviation of 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import DATA, table
from featsieve import LocalLDA

SCORES = ["Local LDA", "Local LDA, raw bounded", "Plain LDA", "Plain LDA, bounded"]
ACCURACY = "SVM accuracy"


class Study(NamedTuple):
    blocks: dict[str, np.ndarray]
    y: np.ndarray
    groups: np.ndarray | None = None
    repeats: int = 3


def digits() -> Study:
    files = {
        path.stem.removeprefix("mfeat-"): pd.read_csv(path).to_numpy(float)
        for path in sorted((DATA / "digits").glob("mfeat-*.csv"))
    }
    blocks = {name: values[:, :-1] for name, values in files.items()}
    return Study(blocks, files["mor"][:, -1].astype(int), repeats=1)


def pd_speech() -> Study:
    path = DATA / "speech" / "pd_speech_features.csv"
    frame = pd.read_csv(path, header=1)
    names = pd.read_csv(path, header=None, nrows=1).iloc[0].ffill().iloc[:-1]
    blocks = {
        name.strip(): frame.iloc[:, np.flatnonzero(names == name)].to_numpy(float)
        for name in names.dropna().unique()
    }
    return Study(blocks, frame["class"].to_numpy(), frame["id"].to_numpy())


def mixtures(n_classes: int, n_blocks: int = 60, n_rows: int = 600) -> Study:
    rng = np.random.default_rng(n_classes)
    y = np.arange(n_rows) % n_classes
    blocks = {}
    for index in range(n_blocks):
        values = np.empty((n_rows, rng.integers(1, 3)))
        spread, shared_mean = rng.uniform(0, 6), index % 2
        for label in range(n_classes):
            centres = spread * rng.normal(size=(rng.integers(1, 4), values.shape[1]))
            centres -= shared_mean * centres.mean(axis=0)
            values[y == label] = rng.choice(centres, n_rows // n_classes)
        humps = rng.choice([0, 6], rng.integers(7))
        values = np.c_[values, humps * rng.integers(2, size=(n_rows, len(humps)))]
        blocks[f"block {index}"] = values + rng.normal(size=values.shape)
    return Study(blocks, y)


def svm_accuracy(X: np.ndarray, study: Study) -> float:
    model = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    splitter = StratifiedKFold if study.groups is None else StratifiedGroupKFold
    folds = [
        fold
        for seed in range(study.repeats)
        for fold in splitter(5, shuffle=True, random_state=seed).split(X, study.y, study.groups)
    ]
    return cross_val_score(model, X, study.y, cv=folds, scoring="balanced_accuracy").mean()


def plain_lda(X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Both forms, from the squared canonical correlations lambda / (1 + lambda)."""
    left, singular, _ = np.linalg.svd(StandardScaler().fit_transform(X), full_matrices=False)
    indicators = y[:, None] == np.unique(y)
    overlap = left[:, singular > 1e-6 * singular[0]].T @ (indicators / indicators.sum(0) ** 0.5)
    bounded = np.linalg.svd(overlap, compute_uv=False) ** 2
    return (bounded / (1 - bounded)).sum(), bounded.sum()


def local_lda(X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, criterion: str) -> float:
    selector = LocalLDA(criterion=criterion, blocks={"all": "*"}, n_features_to_select=1)
    return selector.fit(X.reshape(len(y), -1), y, groups).block_scores_["all"]


def measure(study: Study) -> pd.DataFrame:
    rows = {}
    for name, X in study.blocks.items():
        ours = [local_lda(X, study.y, study.groups, c) for c in ("adjusted", "bounded")]
        rows[name] = [X.shape[1], svm_accuracy(X, study), *ours, *plain_lda(X, study.y)]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["Columns", ACCURACY, *SCORES])


def layouts(n_rows: int, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], np.ndarray]:
    y = np.arange(n_rows) % 2
    jitter, side = rng.normal(size=n_rows), rng.integers(2, size=n_rows)
    noise, humps = rng.normal(size=(n_rows, 400)), jitter + 10 * side
    aba = jitter + 6 * y * (2 * side - 1)
    return {
        "Shift of 3": jitter + 3 * y,
        "Shift of 2": noise[:, 0] + 2 * y,
        "Shift of 2, and a two-humped column": np.c_[noise[:, 0] + 2 * y, humps],
        "A-B-A": aba,
        "A-B-A, and 24 noise columns": np.c_[aba, noise[:, :24]],
        "A-B-A-B, and 2 noise columns": np.c_[jitter + 6 * (y + 2 * side), noise[:, :2]],
        "Noise: Gaussian": jitter,
        "Noise: two humps": humps,
        "Noise: 5 levels": rng.integers(5, size=n_rows),
        "Noise: 25 columns": noise[:, :25],
        "Noise: 400 columns": noise,
    }, y


def layout_scores(n_rows: int, criterion: str) -> pd.Series:
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        blocks, y = layouts(n_rows, rng)
        found.append({name: local_lda(X, y, None, criterion) for name, X in blocks.items()})
    return pd.DataFrame(found).apply(lambda scores: f"{scores.mean():z.2f} ± {scores.std():.2f}")


def run() -> str:
    settings = {
        "600 rows": (600, "adjusted"),
        "100 rows": (100, "adjusted"),
        "Raw bounded, 600 rows": (600, "bounded"),
    }
    simple = pd.DataFrame({name: layout_scores(*setting) for name, setting in settings.items()})
    real = {"digits": measure(digits()), "pd_speech": measure(pd_speech())}
    simulated = {f"Mixtures, {k} classes": measure(mixtures(k)) for k in (2, 3, 5)}
    two = simulated["Mixtures, 2 classes"]
    halves = {"2 classes, free means": two.iloc[::2], "2 classes, shared mean": two.iloc[1::2]}
    correlations = [
        [name, len(found), *(f"{spearmanr(found[ACCURACY], found[s])[0]:.3f}" for s in SCORES)]
        for name, found in (real | simulated | halves).items()
    ]
    blocks = [
        [f"{name}: {block}", width, *(f"{value:.3f}" for value in values)]
        for name, found in real.items()
        for block, width, *values in found.sort_values(ACCURACY, ascending=False).itertuples()
    ]
    return "\n\n".join(
        [
            table(["Data", "Blocks", *SCORES], correlations),
            table(["Block", "Columns", ACCURACY, *SCORES], blocks),
            table(["Layout", *simple], simple.itertuples()),
        ]
    )
