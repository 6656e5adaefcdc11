"""Survival statistics straight from their definitions, with Breslow's ties."""

import numpy as np


def concordance(event, time, risk, weights):
    agreeing = pairs = 0.0
    for i in np.flatnonzero(event):
        for j in range(len(time)):
            if time[j] > time[i] or (time[j] == time[i] and not event[j]):
                pairs += weights[i] * weights[j]
                agreeing += weights[i] * weights[j] * (np.sign(risk[i] - risk[j]) + 1) / 2
    return agreeing / pairs


def log_likelihood(event, time, risk, weights):
    return sum(
        weights[i] * (risk[i] - np.log((weights * np.exp(risk))[time >= time[i]].sum()))
        for i in np.flatnonzero(event)
    )


def score_test(event, time, X):
    score, information = 0.0, 0.0
    for i in np.flatnonzero(event):
        at_risk = X[time >= time[i]]
        centred = at_risk - at_risk.mean(axis=0)
        score += X[i] - at_risk.mean(axis=0)
        information += centred.T @ centred / len(at_risk)
    return score @ np.linalg.solve(information, score)


def cumulative_hazard(event, time, risk, weights, at):
    return sum(
        weights[i] / (weights * np.exp(risk))[time >= time[i]].sum()
        for i in np.flatnonzero(event & (time <= at))
    )


def kaplan_meier(event, time, weights, at):
    return np.prod(
        [
            1 - weights[event & (time == own)].sum() / weights[time >= own].sum()
            for own in np.unique(time[event & (time <= at)])
        ]
    )
