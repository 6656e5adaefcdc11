"""The steps that lead from a table and the user's declarations to its schema."""

from featsieve.data.inference.kinds import guess_kinds
from featsieve.data.inference.odd_values import guess_odd_values, missing_notes, reading_notes
from featsieve.data.kinds import TEXT, Declared
from featsieve.data.patterns import match_columns
from featsieve.data.raw import RawTable
from featsieve.data.rows import ROW_ORDER, Rows, is_name
from featsieve.data.schema import Schema
from featsieve.errors import InputError, listed


def infer_schema(raw: RawTable, declared: Declared, rows: Rows) -> Schema:
    schema = guess_kinds(raw, declared)
    roles = _named_roles(raw, rows)
    schema.warnings += schema.set_aside_notes(but=[*schema.stated, *roles.values()])
    if rows.groups is None and schema.repeating_identifiers:
        position = roles["group"] = schema.repeating_identifiers[0]
        schema.notes.append(
            f"{listed([raw.names[position]])} is an identifier whose values repeat, so rows that "
            "share one are kept together in every split; otherwise the estimate would be "
            "inflated. To turn this off, use --no-group."
        )
    for role, position in roles.items():
        schema.assign_role(role, position)
    _check_forced(schema)
    guess_odd_values(raw, schema)
    missing = missing_notes(schema)
    schema.warnings += missing
    schema.notes += missing + reading_notes(raw, schema)
    return schema


def _named_roles(raw: RawTable, rows: Rows) -> dict[str, int]:
    roles = {}
    for role, name in rows.by_role().items():
        if not is_name(name) or ((role, name) == ("time", ROW_ORDER) and name not in raw.names):
            continue
        found = match_columns(name, raw.names)
        if len(found) > 1:
            matches = listed(raw.names[found].tolist())
            raise InputError(f"The {role} {name!r} matches {matches}. Name one column.")
        roles[role] = found[0]
    return roles


def _check_forced(schema: Schema) -> None:
    for position in schema.forced:
        name = listed([schema.names[position]])
        if position in schema.covariates and (
            position in schema.set_aside or schema.kinds[position] == TEXT
        ):
            why = schema.set_aside[position].text if position in schema.set_aside else "free text"
            raise InputError(
                f"{name} cannot be adjusted for ({why}). A covariate goes into the model, so it "
                "must be a number or a category (--numeric, --categorical) with no other role."
            )
        if position in schema.set_aside:
            raise InputError(
                f"{name} cannot be forced: it is set aside ({schema.set_aside[position].text})."
            )
        if schema.kinds[position] == TEXT:
            raise InputError(f"{name} is text, whose terms are chosen one by one. Do not force it.")
