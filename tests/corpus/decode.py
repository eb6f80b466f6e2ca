"""JSON into dataclasses."""

import dataclasses
import functools
import types
import typing
from typing import Any, cast


def decode[T](kind: type[T], value: object) -> T:
    """Keys that the dataclass has no field for are passed over."""
    return cast(T, convert(kind, value))


def convert(kind: Any, value: Any) -> Any:  # noqa: ANN401
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        return convert(typing.get_args(kind)[0], value)
    if typing.get_origin(kind) is list:
        return [convert(typing.get_args(kind)[0], item) for item in value]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: convert(hint, value[name]) for name, hint in hints(kind).items() if name in value})
    return value


@functools.cache
def hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)
