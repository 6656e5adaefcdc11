"""Whatever the bytes and options, reading ends in a table or in an `InputError`."""

import random
from contextlib import suppress

import pytest

from featsieve import InputError
from featsieve.io.layout import Layout
from featsieve.io.reading import read_source
from featsieve.io.streaming import read_like
from tests.io.forms import FORMS, clinic

PIECES = [
    *(",", ",", ";", "\t", " ", "\n", "\n", "\r", '"', "'", "\0", "\ufeff", "#", "=", "-", "."),
    *("1", "007", "1,5", "1e999", "9" * 20, "NA", "?", "Total", "age", "outcome", "年", "1:2"),
    *("31/01/2024", "99/99/99", "0000-00-00", "9999-12-31 25:61", "@relation", "sep=", "²"),
]
OPTIONS = [
    *[{}] * 6,
    *({"header": "none"}, {"header": 2}, {"transpose": True}, {"sep": " "}, {"decimal": ","}),
    *({"ignore": ("*e",)}, {"missing": ("1",)}, {"numeric": ("*",)}, {"encoding": "utf-16"}),
]


def damaged(data, rng):
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(min(len(data), rng.choice([80, 10**6])) + 1)
        new = rng.choice([rng.randbytes(1), b"", *[rng.choice(PIECES).encode()] * 4])
        data = data[:start] + new + data[start + rng.choice([0, 0, 1, 5, 40]) :]
    return data


def exercise(path, rng, training):
    layout = Layout(**rng.choice(OPTIONS))
    with suppress(InputError):
        source = read_source(path, layout, target=rng.choice([None, "last", "outcome"]))
        assert source.original(source.frame.columns).shape == source.frame.shape
        assert source.frame.columns.is_unique
    with suppress(InputError):
        for batch in read_like(path, training, layout, required=["ward", "marker"]):
            assert list(batch.frame) == ["ward", "marker"]


@pytest.fixture
def training(read):
    return read(clinic(8).to_csv(index=False), target="outcome").layout


@pytest.mark.parametrize("form", FORMS)
def test_damaged_files(form, training, tmp_path):
    rng = random.Random(form)
    FORMS[form](clinic(8), path := tmp_path / "table")
    whole = path.read_bytes()
    for _ in range(6):
        path.write_bytes(damaged(whole, rng))
        exercise(path, rng, training)


@pytest.mark.parametrize("seed", range(4))
def test_jumbles(seed, training, tmp_path):
    rng = random.Random(seed)
    path = tmp_path / "table"
    for _ in range(50):
        path.write_bytes("".join(rng.choices(PIECES, k=rng.randint(1, 30))).encode())
        exercise(path, rng, training)
        rows = [",".join(rng.choices(PIECES[10:], k=3)) for _ in range(rng.randint(1, 4))]
        path.write_bytes("\n".join(["ward,marker,outcome", *rows][rng.random() < 0.3 :]).encode())
        exercise(path, rng, training)
