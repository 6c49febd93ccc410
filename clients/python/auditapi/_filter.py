import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral
from typing import LiteralString, cast
from uuid import UUID

from ._errors import invalid
from ._json import time_text
from ._scope import is_collection


class Filter(str):
    """A condition on events, for a scope's filter.

    Filter(text) takes one that is already written, such as one typed into a search box. To put values into one, use
    where.
    """


def where(template: LiteralString, /, *values: object) -> Filter:
    """Return the filter of a template in which each ? stands for the next value.

    No value can become an operator, a wildcard or a path of its own. A collection is any of its values, a Filter is put
    in parentheses, and inside double quotes a value is part of the string.

        where('actor.id = ? AND metadata.? != ? AND activity_type = "?*"', user, key, ["a", "b"], prefix)
    """
    text, at, used = "", _Place(), 0
    for character in template:
        if character != "?" or at.escaped:
            at.step(character)
            text += character
            continue
        if used < len(values):
            text += _literal(values[used], at.quote)
        used += 1
    if used != len(values):
        raise invalid(f"the filter's template has {used} ? for {len(values)} values")
    return Filter(text)


@dataclass
class _Place:
    """Where in a filter's text a character stands."""

    quote: str = ""
    escaped: bool = False
    depth: int = 0

    def step(self, character: str) -> None:
        if self.escaped:
            self.escaped = False
        elif character == self.quote:
            self.quote = ""
        elif self.quote:
            self.escaped = character == "\\"
        elif character in "\"'":
            self.quote = character
        elif self.depth >= 0:  # A parenthesis that closes none is never made good.
            self.depth += (character == "(") - (character == ")")


def _literal(value: object, quote: str = "") -> str:
    if quote == "'" or (quote and (isinstance(value, Filter) or is_collection(value))):
        raise invalid("only a single value can stand in quotes, and only in double quotes")
    match value:
        case Filter():
            return _enclosed(value)
        case bool():
            return str(value).lower()
        case Integral():
            return str(int(value))
        case float() | Decimal() if math.isfinite(value):
            return str(value)
        case str():
            text = str.__str__(value)  # the value, and not the name, of a member of an enum
        case datetime():
            text = time_text(value)
        case date() | UUID():
            text = str(value)
        case _ if is_collection(value):
            return _any_of(cast(Iterable[object], value))
        case _:
            raise invalid(f"a {type(value).__name__} in the filter is not text, a finite number, a bool or a time")
    quoted = json.dumps(text, ensure_ascii=False).replace("*", "\\*")
    return quoted[1:-1] if quote else quoted


def _any_of(values: Iterable[object]) -> str:
    choices = [_literal(value) for value in values]
    if not choices:
        raise invalid("a list in the filter is empty")
    # The order of a set differs between runs, and a position must not.
    return f"({' OR '.join(sorted(choices) if isinstance(values, set | frozenset) else choices)})"


def _enclosed(inner: Filter) -> str:
    at = _Place()
    for character in inner:
        at.step(character)
    if not inner.strip() or at != _Place():
        raise invalid("a filter within it is empty, or has a quote or a parenthesis without its pair")
    return f"({inner})"
