"""Gives values from Python the checks that a flag or a file gets."""

import os
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import msgspec

from colldate_builder.errors import InputError

T = TypeVar("T")

Positive = Annotated[int, msgspec.Meta(ge=1)]
NonNegative = Annotated[int, msgspec.Meta(ge=0)]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot stand here")


def checked(value: T, shape: Any, name: str) -> T:
    """The value as `shape`, an annotation that msgspec knows. Otherwise an `InputError` that starts with `name`."""
    if hasattr(shape, "_fields") and isinstance(value, shape):
        # Field by field, since msgspec would name a tuple's faults by their position.
        shapes = get_type_hints(shape, include_extras=True)
        fields = [checked(getattr(value, field), shapes[field], f"{name}.{field}") for field in shape._fields]
        return cast(T, shape(*fields))
    try:
        return cast(T, msgspec.convert(msgspec.to_builtins(value, enc_hook=_plain), shape))
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{name}: {error}.") from None
