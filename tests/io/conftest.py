import pytest

from featsieve.io.layout import Layout
from featsieve.io.reading import read_source


@pytest.fixture
def read(tmp_path):
    """Read the given text as a file."""

    def read_text(text, target=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_source(path, Layout(**options), target=target)

    return read_text
