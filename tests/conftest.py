import os
from pathlib import Path

import pytest

from featsieve.methods.registry import METHODS


@pytest.fixture(params=METHODS)
def method(request):
    """Each record of the registry in turn."""
    return METHODS[request.param]


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets; tests that need it are skipped where it is absent."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FEATSIEVE_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent: point FEATSIEVE_DATA at them")
    return folder
