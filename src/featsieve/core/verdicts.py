"""Put a choice into the user's terms: input columns, their names, and a reason for each."""

import numpy as np

from featsieve.arrays import Ints, Objects
from featsieve.core.choice import Choice
from featsieve.data.kinds import CONSTANT
from featsieve.data.problem import Problem
from featsieve.data.screening import Screening
from featsieve.errors import counted, listed
from featsieve.results.encoder import output_places
from featsieve.results.selection import Inputs, Selection
from featsieve.stats.copies import near_copies

# Near copies are looked up for this many of the best kept columns.
MOST_CHECKED_FOR_COPIES = 500


def describe_choice(problem: Problem, choice: Choice) -> Selection:
    data, recipe = problem.data, choice.recipe()
    made = [name for encoder in choice.encoders for name in encoder.names]
    feature_names = np.append(data.table.names, np.array(made, object))
    best = _best_feature_per_input(problem, choice)
    scored = np.isin(best, choice.features_of_ranking)
    reasons = _reasons(problem, choice, feature_names)
    inputs = Inputs(
        problem.raw.names,
        problem.raw.named,
        input_kinds(problem, choice.screening),
        np.append(choice.scores, 0.0)[best],
        _ranks(problem, choice, best),
        np.flatnonzero(~scored),
        reasons,
        _copies(problem, choice),
        _facts(problem, choice),
    )
    return Selection(
        inputs,
        problem.encoded.describe(recipe.columns),
        recipe,
        feature_names[choice.kept],
        choice.scores[choice.kept],
        choice.curve,
        dict(choice.ranking.details),
        [
            *problem.notes,
            *set_aside_notes(problem, choice.screening),
            *choice.ranking.notes,
            *choice.notes,
        ],
    )


def input_kinds(problem: Problem, screening: Screening) -> Objects:
    kinds, unvarying = problem.guess.kinds.copy(), screening.empty | screening.constant
    kinds[problem.encoded.positions[unvarying & ~problem.encoded.is_term]] = CONSTANT
    return kinds


def _places(choice: Choice) -> Ints:
    """Each feature's place in the order; past its end for those that have none."""
    places = np.full(len(choice.scores), len(choice.order))
    places[choice.order] = np.arange(len(choice.order))
    return places


def _best_feature_per_input(problem: Problem, choice: Choice) -> Ints:
    """The feature that speaks for each input: itself, its best term or its fused column, or -1."""
    places, positions = _places(choice), problem.encoded.positions
    feature = np.arange(problem.data.n_columns)
    for encoder, outputs in output_places(choice.encoders, problem.data.n_columns):
        output = outputs[np.argmin(places[outputs])]
        feature[encoder.columns[places[encoder.columns] > places[output]]] = output
    best = np.full(len(problem.raw.names), -1)
    best[positions] = feature
    for position in np.unique(positions[problem.encoded.is_term]):
        own = feature[positions == position]
        best[position] = own[np.argmin(places[own])]
    return best


def _ranks(problem: Problem, choice: Choice, best: Ints) -> Ints:
    places = np.append(_places(choice), len(choice.order) + 1)[best]
    tie_break = np.arange(len(best))
    tie_break[problem.encoded.positions] = np.arange(problem.data.n_columns)
    ranks = np.empty(len(best), np.intp)
    ranks[np.argsort(places * (len(best) + problem.data.n_columns) + tie_break)] = np.arange(
        1, len(best) + 1
    )
    return ranks


def _reasons(problem: Problem, choice: Choice, names: Objects) -> dict[int, str]:
    data, screening, features = problem.data, choice.screening, choice.features_of_ranking
    is_kept = np.zeros(len(names), bool)
    is_kept[choice.kept] = True
    by_feature = dict.fromkeys(np.flatnonzero(screening.constant).tolist(), "constant")
    incomplete = np.flatnonzero(screening.constant & (data.table.profile.n_missing > 0)).tolist()
    by_feature |= dict.fromkeys(
        incomplete, "constant apart from missing values; impute them if they mean something"
    )
    by_feature |= dict.fromkeys(np.flatnonzero(screening.empty).tolist(), "empty")
    by_feature |= {c: f"duplicate of {names[twin]}" for c, twin in screening.copy_of.items()}
    by_feature |= {int(features[at]): why for at, why in choice.ranking.rejected.items()}
    for at, other in choice.ranking.replaced_by.items():
        why = choice.ranking.rejected.get(at, "redundant")
        by_feature[int(features[at])] = f"{why}; replaced by {names[features[other]]}"
    for feature in [feature for feature in by_feature if is_kept[feature]]:
        by_feature[feature] = f"kept to make up the count, though {by_feature[feature]}"
    for encoder, outputs in output_places(choice.encoders, data.n_columns):
        fate = "" if is_kept[outputs].any() else ", ranked below the cut"
        why = f"fused into {', '.join(encoder.names)}{fate}"
        by_feature |= dict.fromkeys(encoder.columns.tolist(), why)
    for column in np.flatnonzero(is_kept[: data.n_columns] & (data.blocks >= 0)).tolist():
        by_feature[column] = f"kept with block {data.block_names[data.blocks[column]]}"
    by_feature |= dict.fromkeys(np.flatnonzero(data.forced).tolist(), "forced")
    encoded = problem.encoded
    return problem.guess.set_aside | {
        int(encoded.positions[feature]): why
        for feature, why in by_feature.items()
        if feature < data.n_columns and not encoded.terms[feature]
    }


def _copies(problem: Problem, choice: Choice) -> dict[int, list[int]]:
    """Both ways: a kept column lists its copies, and each copy lists the kept column."""
    data, encoded = problem.data, problem.encoded
    kept = choice.kept[choice.kept < data.n_columns][:MOST_CHECKED_FOR_COPIES]
    found = near_copies(data.table, kept[~encoded.is_term[kept]])
    pairs = {(column, other) for column, others in found.items() for other in others}
    pairs |= set(choice.screening.copy_of.items())
    copies: dict[int, list[int]] = {}
    for column, other in sorted(pairs | {(other, column) for column, other in pairs}):
        if not (encoded.terms[column] or encoded.terms[other]):
            position = int(encoded.positions[column])
            copies.setdefault(position, []).append(int(encoded.positions[other]))
    return copies


def _facts(problem: Problem, choice: Choice) -> dict[str, Objects]:
    usable, encoded = choice.screening.usable, problem.encoded
    plain = np.flatnonzero(~encoded.is_term[usable]) if choice.ranking.facts else usable[:0]
    facts = {}
    for name, values in choice.ranking.facts.items():
        facts[name] = np.full(len(problem.raw.names), None, object)
        facts[name][encoded.positions[usable[plain]]] = np.asarray(values)[plain]
    return facts


def set_aside_notes(problem: Problem, screening: Screening) -> list[str]:
    """A note for each reason that took columns out of the running."""
    notes = problem.guess.set_aside_notes(problem.raw)
    duplicate = np.zeros(problem.data.n_columns, bool)
    duplicate[list(screening.copy_of)] = True
    screened = {"empty": screening.empty, "constant": screening.constant, "duplicate": duplicate}
    for why, which in screened.items():
        if names := problem.data.table.names[which & ~problem.encoded.is_term].tolist():
            notes.append(f"Set aside {counted(len(names), f'{why} column')}: {listed(names)}.")
    return notes
