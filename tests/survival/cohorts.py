"""Cohorts with a known hazard."""

import numpy as np
import pandas as pd


def outcomes(log_hazards, rng, tied=False):
    """About a third are censored."""
    times = rng.exponential(np.exp(-np.asarray(log_hazards))) * 20
    ends = rng.uniform(0, 70, len(times))
    followed = np.minimum(times, ends)
    return pd.DataFrame({"died": times <= ends, "months": followed.round(0 if tied else 6)})


def cohort(n_rows=300, n_columns=12, seed=0, tied=False):
    """The log hazard is c0 - c1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("c")
    return X, outcomes(X["c0"] - X["c1"], rng, tied)


def leukaemia():
    """Weeks in remission with 6-MP or a placebo (Freireich 1963), the textbooks' example."""
    relapsed = [6, 6, 6, 7, 10, 13, 16, 22, 23]
    censored = [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    placebo = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]
    y = pd.DataFrame({"event": np.repeat([1, 0, 1], [9, 12, 21])})
    y["weeks"] = relapsed + censored + placebo
    return pd.DataFrame({"placebo": np.repeat([0, 1], 21)}), y
