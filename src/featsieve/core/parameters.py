"""Check an estimator's parameters against their type annotations."""

from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from featsieve.errors import InputError

Positive = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
HowMany = Positive | Annotated[float, Meta(gt=0, le=1)] | Literal["auto"]


def check_parameters(estimator: Any) -> None:
    """Raise unless each field of the dataclass holds what its annotation allows."""
    estimator_class: Any = type(estimator)
    for name, annotation in _checked_fields(estimator_class).items():
        check_value(name, getattr(estimator, name), annotation)


def check_value(name: str, value: Any, annotation: Any) -> None:
    try:
        msgspec.convert(value.item() if isinstance(value, np.generic) else value, annotation)
    except msgspec.ValidationError:
        allowed = _describe(msgspec.inspect.type_info(annotation))
        raise InputError(f"{name} cannot be {value!r}. Give {allowed}.") from None


@cache
def _checked_fields(estimator_class: Any) -> dict[str, Any]:
    hints = get_type_hints(estimator_class, include_extras=True)
    return {f.name: hints[f.name] for f in fields(estimator_class) if hints[f.name] is not Any}


def _describe(info: Any) -> str:
    kinds = msgspec.inspect
    if isinstance(info, kinds.UnionType):
        return " or ".join(map(_describe, info.types))
    if isinstance(info, kinds.LiteralType):
        return " or ".join(map(repr, info.values))
    if isinstance(info, kinds.IntType | kinds.FloatType):
        limits = {"above": info.gt, "at least": info.ge, "below": info.lt, "at most": info.le}
        bounds = " and ".join(f"{word} {at}" for word, at in limits.items() if at is not None)
        noun = "a whole number" if isinstance(info, kinds.IntType) else "a number"
        return f"{noun} ({bounds})" if bounds else noun
    plain = {kinds.NoneType: "None", kinds.BoolType: "True or False", kinds.StrType: "text"}
    return plain.get(type(info), f"a {type(info).__name__.removesuffix('Type').lower()}")
