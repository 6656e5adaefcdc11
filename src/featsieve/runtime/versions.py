"""The versions that a result depends on."""

from importlib.metadata import version

LIBRARIES = ("featsieve", "numpy", "scipy", "pandas", "scikit-learn", "numba")


def library_versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}
