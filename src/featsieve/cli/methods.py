"""`featsieve methods`: what each method is for."""

import click

from featsieve.cli.console import show
from featsieve.methods.registry import METHODS, Method


@click.command()
def methods() -> None:
    """List the selection methods."""
    width = max(map(len, METHODS))
    for method in METHODS.values():
        show([f"{method.name:<{width}}  {method.summary}", f"{'':<{width}}  ({_traits(method)})"])


def _traits(method: Method) -> str:
    traits = {
        "classes or a number": method.numeric_target,
        "classes only": not method.numeric_target,
        "finds pure interactions": method.finds_interactions,
        "scores blocks": method.scores_blocks,
        "keeps sparse data sparse": method.stays_sparse,
        "can use a GPU": method.uses_gpu,
    }
    return "; ".join(trait for trait, holds in traits.items() if holds)
