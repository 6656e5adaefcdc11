import json

import numpy as np
import pytest

from featsieve import InputError, ReliefF, evaluate, load
from tests.samples import clinic


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "selection.json"
    selector = ReliefF(n_features_to_select=3)
    evaluate(selector, *clinic(60), model="logistic", n_folds=0).selector.save(path)
    return path.read_bytes()


def load_bytes(content, tmp_path):
    (tmp_path / "given.json").write_bytes(content)
    return load(tmp_path / "given.json")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:200], "cut short"),
        (lambda content: b"\x80\x04\x95 a pickle", "not JSON"),
        (lambda content: b"[" * 100_000, "not JSON"),
        (lambda content: b'{"selected": ["age"]}', "not a featsieve selection"),
        (lambda content: content.replace(b'"format_version": 2', b'"format_version": 3'), "newer"),
        (lambda content: content.replace(b"marker", b"murder"), "damaged"),
    ],
)
def test_a_bad_file_gets_a_clear_error(content, tmp_path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        load_bytes(spoil(content), tmp_path)


def test_reformatting_does_no_harm(content, tmp_path):
    pretty = json.dumps(json.loads(content), indent=2, sort_keys=True).encode("utf-16")
    assert load_bytes(pretty, tmp_path).selected_ == json.loads(content)["selected"]


def test_random_damage_gives_the_same_result_or_a_clear_error(content, tmp_path):
    rng, X = np.random.default_rng(0), clinic(60)[0]
    expected, n_refused = load_bytes(content, tmp_path).predict_proba(X), 0
    for _ in range(400):
        at = rng.integers(len(content))
        new = rng.choice([*b'0123456789"[]{},:. -ea\xff'], rng.integers(3)).astype(np.uint8)
        try:
            loaded = load_bytes(
                content[:at] + new.tobytes() + content[at + rng.integers(3) :], tmp_path
            )
        except InputError:
            n_refused += 1
        else:
            np.testing.assert_array_equal(loaded.predict_proba(X), expected)
    assert n_refused > 300
