"""Turn a file and the command's options into the arguments of the library."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace as replace_fields

from featsieve.cli.study_options import parsed_value
from featsieve.data.inference.identifier_names import names_identifier
from featsieve.data.inference.kinds import guess_kinds
from featsieve.data.kinds import COLUMN_LISTS, DECLARABLE, Declared
from featsieve.data.raw import read_container
from featsieve.errors import InputError, counted, listed, unknown_column
from featsieve.io.inference.names import matching
from featsieve.io.layout import Layout
from featsieve.io.raw import WEIGHT
from featsieve.io.reading import read_source
from featsieve.io.source import Source
from featsieve.methods.registry import method_named
from featsieve.runtime.versions import library_versions

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.core.base import Selector
    from featsieve.evaluation.column_screen import Shortlists


def labelled_rows(source: Source) -> tuple[pd.DataFrame, pd.Series[Any], list[str]]:
    """The features and target of the rows that have a label, and a note on the rest."""
    X, y = source.frame.drop(columns=source.target), source.frame[str(source.target)]
    if X.columns.empty:
        raise InputError("The table has no column beside the target. Check --sep and --ignore.")
    n_unlabelled = int(y.isna().sum())
    if n_unlabelled == len(y):
        raise InputError(f"The target {source.target!r} is empty. Name another with --target.")
    if not n_unlabelled:
        return X, y, []
    return X[y.notna()], y.dropna(), [f"Left out {counted(n_unlabelled, 'row')} without a label."]


class ScreenedFile(NamedTuple):
    """What a screen made of a file. `selector` is set up for the survivors."""

    selector: Selector
    shortlists: Shortlists
    left_out: list[str]


@dataclass(frozen=True)
class Job:
    source: Source
    options: Mapping[str, Any]
    screened: ScreenedFile | None = None

    @classmethod
    def read(cls, layout: Layout, options: Mapping[str, Any]) -> Job:
        """Read DATA. An ignored identifier still keeps its subjects' rows together."""
        may_group = not (options["group"] or options["no_group"] or layout.transpose)
        spared = [name for name in layout.ignore if may_group and names_identifier(name)]
        ignore = tuple(name for name in layout.ignore if name not in spared)
        named = [name for option in COLUMN_LISTS for name in options.get(option, ())]
        named += filter(None, [options["group"], options["time"], options["weight"] or WEIGHT])
        source = read_source(
            options["data"],
            replace_fields(layout, ignore=ignore),
            target=options["target"],
            named=named,
        )
        if not spared:
            return cls(source, options)
        names = cls(source, options).columns(spared)
        repeating = guess_kinds(
            read_container(source.frame[names]), Declared()
        ).repeating_identifiers
        unused = [name for at, name in enumerate(names) if at not in repeating]
        frame = source.frame.drop(columns=unused)
        return cls(replace(source, frame=frame, ignored=source.ignored + names), options)

    def columns(self, patterns: Sequence[str]) -> list[str]:
        """The columns that these patterns name. A pattern passes over the target."""
        names, target = list(self.source.frame.columns), self.source.target
        found = []
        for pattern in patterns:
            matched = matching(pattern, names)
            if not matched:
                raise unknown_column(pattern, names)
            if matched == [target]:
                raise InputError(
                    f"{target!r} is the target, and this option is for other columns. To say "
                    "whether it holds classes or numbers, use --task."
                )
            found += [name for name in matched if name != target]
        return list(dict.fromkeys(found))

    def role(self, option: str) -> str | None:
        name = self.options[option] or (self.source.weight if option == "weight" else None)
        if name is None or (option, name) == ("time", "row"):
            return name
        found = self.columns([name])
        if len(found) != 1:
            raise InputError(f"--{option} {name} matches {listed(found)}. Name one other column.")
        return found[0]

    def kinds(self) -> dict[str, Any]:
        declared = {kind: self.columns(self.options[kind]) for kind in DECLARABLE}
        stated = {name for names in declared.values() for name in names}
        declared["identifier"] += [name for name in self.source.identifiers if name not in stated]
        declared["not_missing"] = list(self.source.layout.not_missing)
        return {kind: names or None for kind, names in declared.items()}

    def groups(self) -> str | bool | None:
        if self.options["no_group"] and self.options["group"]:
            raise InputError("--group and --no-group contradict each other. Give one of them.")
        return False if self.options["no_group"] else self.role("group")

    def selectors(self, methods: Sequence[str]) -> dict[str, Selector]:
        """Each method with the options that apply to it."""
        selectors = {name: self._selector(name) for name in methods}
        for name, text in self.options["settings"]:
            takers = [s for s in selectors.values() if name in s.get_params()]
            if not takers:
                known = sorted(
                    {key for s in selectors.values() for key in s.get_params(deep=False)}
                )
                raise InputError(
                    f"--set: there is no parameter {name!r}. Use one of {listed(known, 40)}."
                )
            for selector in takers:
                selector.set_params(**{name: parsed_value(text)})
        return selectors

    def study_arguments(self) -> dict[str, Any]:
        """What `evaluate` and `compare` share."""
        options = self.options
        return {
            "groups": self.groups(),
            "sample_weight": self.role("weight"),
            "time": self.role("time"),
            "model": options["model"],
            "metric": options["metric"],
            "positive": list(options["positive"]) or None,
            "n_folds": options["folds"],
            "random_state": options["seed"],
            "n_jobs": options["jobs"],
        }

    def with_context(self, summary: dict[str, Any], notes: Sequence[str]) -> dict[str, Any]:
        """Add what only the command knows: the file's notes, and how to repeat the run."""
        summary["target"]["name"] = self.source.target
        summary["notes"] = list(
            dict.fromkeys([*summary["warnings"], *self.source.notes, *notes, *summary["notes"]])
        )
        if self.screened:
            summary["columns"] = self.screened.shortlists.n_columns
        summary["command"] = shlex.join(["featsieve", *sys.argv[1:]])
        summary["versions"] = library_versions()
        summary["file"] = Path(self.options["data"]).name
        return summary

    def _selector(self, name: str) -> Selector:
        method, options = method_named(name), self.options
        blocks: dict[str, list[str]] = {}
        for block, pattern in options["block"]:
            blocks.setdefault(block, []).extend(self.columns([pattern]))
        if not blocks and method.scores_blocks:
            blocks = self.source.blocks
        selector = method.selector_class()(
            task=options["task"],
            force=self.columns(options["force"]) or None,
            blocks=blocks or None,
            random_state=options["seed"],
            **self.kinds(),
        )
        if options["keep"] is not None:
            selector.set_params(n_features_to_select=options["keep"])
        return selector
