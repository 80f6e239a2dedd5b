"""Stored formats, declared key by key. Reading trusts none of the data.

A `Layout` names each key of a JSON object, so a format changes only when its declaration does,
never because a class gained a field.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, Generic, TypeVar

T = TypeVar("T")
K = TypeVar("K")
Json = dict[str, Any]


class MalformedError(ValueError):
    """Stored data does not have the declared form."""

    def __init__(self, expected: str, found: object) -> None:
        super().__init__(f"expected {expected}, found {ascii(found)[:40]}")


class Form(Generic[T]):
    """How one kind of value is read from plain data, and written as such."""

    def __init__(self, read: Callable[[Any], T], write: Callable[[T], Any] = lambda v: v) -> None:
        self.read, self.write = read, write


def _exactly(kind: type[T], words: str) -> Form[T]:
    def read(data: Any) -> T:
        if type(data) is not kind:
            raise MalformedError(words, data)
        return data

    return Form(read)


def _count(data: Any) -> int:
    if type(data) is not int or not 0 <= data < 2**63:
        raise MalformedError("a count", data)
    return data


def _real(data: Any) -> float:
    if type(data) not in (float, int) or not -1e308 < data < 1e308:
        raise MalformedError("a finite number", data)
    return float(data)


TEXT, FLAG = _exactly(str, "text"), _exactly(bool, "true or false")
WHOLE, COUNT, REAL = _exactly(int, "a whole number"), Form(_count), Form(_real)
OBJECT: Form[Json] = _exactly(dict, "an object")
_LIST: Form[list[Any]] = _exactly(list, "a list")


def optional(form: Form[T]) -> Form[T | None]:
    return Form(
        lambda data: None if data is None else form.read(data),
        lambda value: None if value is None else form.write(value),
    )


def list_of(form: Form[T]) -> Form[list[T]]:
    return Form(
        lambda data: list(map(form.read, _LIST.read(data))),
        lambda values: list(map(form.write, values)),
    )


def by_name(form: Form[T]) -> Form[dict[str, T]]:
    return Form(
        lambda data: {name: form.read(item) for name, item in OBJECT.read(data).items()},
        lambda values: {name: form.write(value) for name, value in values.items()},
    )


def pair(first: Form[K], second: Form[T]) -> Form[tuple[K, T]]:
    def read(data: Any) -> tuple[K, T]:
        if len(_LIST.read(data)) != 2:
            raise MalformedError("a list of two", data)
        return first.read(data[0]), second.read(data[1])

    return Form(read, lambda value: [first.write(value[0]), second.write(value[1])])


def by_key(key: Form[K], form: Form[T]) -> Form[dict[K, T]]:
    """A mapping whose keys are not text, or whose order matters, as a list of pairs."""
    pairs = list_of(pair(key, form))
    return Form(lambda data: dict(pairs.read(data)), lambda values: pairs.write([*values.items()]))


def one_of(codes: dict[str, T]) -> Form[T]:
    """Each value is stored as its code."""
    by_value = {value: code for code, value in codes.items()}

    def read(data: Any) -> T:
        if TEXT.read(data) not in codes:
            raise MalformedError(f"one of {', '.join(codes)}", data)
        return codes[data]

    return Form(read, by_value.__getitem__)


def by_value(kind: type[Enum]) -> Form[Any]:
    return one_of({member.value: member for member in kind})


class Layout(Form[T]):
    """An object with these keys, each an attribute of the class. Other keys are passed over."""

    def __init__(self, make: Callable[..., T], /, **keys: Form[Any]) -> None:
        readers = [(key, form.read) for key, form in keys.items()]

        def read(data: Any) -> T:
            try:
                return make(**{key: read_value(data[key]) for key, read_value in readers})
            except KeyError as missing:
                raise MalformedError(f"the key {missing}", data) from None
            except TypeError:
                raise MalformedError("an object", data) from None

        def write(value: T) -> Json:
            return {key: form.write(getattr(value, key)) for key, form in keys.items()}

        super().__init__(read, write)


class Row(Form[T]):
    """An object stored as a list of these attributes, which saves space if there are thousands."""

    def __init__(self, make: Callable[..., T], /, **columns: Form[Any]) -> None:
        def read(data: Any) -> T:
            if len(_LIST.read(data)) != len(columns):
                raise MalformedError(f"a list of {', '.join(columns)}", data)
            cells = zip(columns.items(), data, strict=True)
            return make(**{name: form.read(cell) for (name, form), cell in cells})

        def write(value: T) -> list[Any]:
            return [form.write(getattr(value, name)) for name, form in columns.items()]

        super().__init__(read, write)
