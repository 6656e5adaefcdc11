"""What balancing does for an SVM on imbalanced data, and what the whole MIC-Gini chain scores.

All figures are means over stratified, shuffled 5-fold splits, repeated with seeds 0, 1, ... on the
small sets. In the first table MICGini keeps 15 columns from each fold's training rows (all 6 of
mammography). They are one-hot coded, filled with medians and scaled to 0..1, and scikit-learn's
default SVC is fitted after each kind of balancing. "Published order" also balances the training
rows before the columns are selected. Sensitivity and specificity are at the SVM's own boundary.
The second table runs MICGiniSVM as it comes.
"""

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.impute import SimpleImputer
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from benchmarks.harness import table
from benchmarks.rm_smote import imbalanced_sets
from featsieve import RMSMOTE, MICGini, MICGiniSVM

N_KEPT = 15
REPEATS = {"heart": 5, "oil-spill": 3, "secom": 1, "mammography": 1}


def splits(X, y, repeats):
    for seed in range(repeats):
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
            yield seed, train, test


def rates(y, scores):
    found = scores > 0
    return roc_auc_score(y, scores), recall_score(y, found), recall_score(1 - y, ~found)


def balancing_in_fold(X, y, seed, train, test):
    columns = {}
    for order in ("last", "first"):
        selector = MICGini(n_features_to_select=N_KEPT, balance=order, random_state=seed)
        selector.fit(X.iloc[train], y.iloc[train], groups=False)
        columns[order] = pd.get_dummies(selector.transform(X), drop_first=True).to_numpy(float)
    for name, order, steps in [
        ("none", "last", [SVC()]),
        ("class weights", "last", [SVC(class_weight="balanced")]),
        ("SMOTE", "last", [SMOTE(random_state=seed), SVC()]),
        ("RM-SMOTE", "last", [RMSMOTE(random_state=seed), SVC()]),
        ("published order", "first", [RMSMOTE(random_state=seed), SVC()]),
    ]:
        model = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler(), *steps)
        model.fit(columns[order][train], y.iloc[train])
        yield name, *rates(y.iloc[test], model.decision_function(columns[order][test]))


def balancing_table():
    rows = []
    for name, X, y in imbalanced_sets():
        folds = splits(X, y, REPEATS[name])
        found = pd.DataFrame([row for fold in folds for row in balancing_in_fold(X, y, *fold)])
        for balancing, *means in found.groupby(0, sort=False).mean().itertuples():
            rows.append([name, balancing, *(f"{mean:.3f}" for mean in means)])
    return table(["Data", "Balancing", "AUC", "Sensitivity", "Specificity"], rows)


def chain_row(X, y, repeats, **options):
    found, sizes = [], []
    for seed, train, test in splits(X, y, repeats):
        chain = MICGiniSVM(random_state=seed, **options).fit(X.iloc[train], y.iloc[train])
        above_its_share = chain.predict_proba(X.iloc[test])[:, 1] - y.iloc[train].mean()
        found.append(rates(y.iloc[test], above_its_share))
        sizes.append(len(chain.selected_))
    means = (f"{mean:.3f}" for mean in np.mean(found, axis=0))
    return [repeats, *means, f"{min(sizes)} to {max(sizes)}"]


def chain_table():
    _, *heart = next(imbalanced_sets())
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30)))
    rows = []
    for name, (X, y), repeats in [
        ("heart", heart, REPEATS["heart"]),
        ("noise, 600 x 30", (noise, pd.Series(1 * (noise.index < 120))), 1),
    ]:
        rows += [
            [name, "`balance='last'`", *chain_row(X, y, repeats)],
            [name, "`balance='first'`", *chain_row(X, y, 1, balance="first")],
            [name, "before the split (wrong)", *chain_row(*RMSMOTE().fit_resample(X, y), 1)],
        ]
    return table(
        ["Data", "RM-SMOTE", "Seeds", "AUC", "Sensitivity", "Specificity", "Columns"], rows
    )


def run() -> str:
    return f"{balancing_table()}\n\n{chain_table()}"
