"""Checks one object of a launch description or an exercise against its JSON Schema, and words what is wrong."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any

import fastjsonschema

from lab.errors import LabError

Rule = dict[str, Any]
"""The schema of one value. Its title ends the sentence "It should be ...". A `Form` stands for an object in it."""

_DRAFT = "http://json-schema.org/draft-04/schema#"
_FORMULA = {"type": "string", "pattern": r"^\{.*\}$", "title": 'a formula such as "{2 * n}"'}

ANYTHING: Rule = {}
TEXT: Rule = {"type": "string", "title": "text"}
NUMBER: Rule = {"type": "number", "title": "a number"}
WHOLE_NUMBER: Rule = {"type": "integer", "title": "a whole number"}
LIST: Rule = {"type": "array", "title": "a list"}


def one_of(names: Iterable[str]) -> Rule:
    return {"enum": list(names)}


def whole_numbers(least: int = 1, most_count: int = 8) -> Rule:
    """One, or a list of them."""
    one = {"type": "integer", "minimum": least, "maximum": 2**40 - 1}
    several = {"type": "array", "items": one, "minItems": 1, "maxItems": most_count}
    title = f"a whole number of at least {least}" + (f", or a list of up to {most_count}" if most_count > 1 else "")
    return {"anyOf": [one, several], "title": title}


def list_of(each: Rule | Form, title: str, **more: Any) -> Rule:
    return {"type": "array", "items": each, "title": title, **more}


def by_name(each: Rule | Form, title: str, **more: Any) -> Rule:
    """An object whose keys are the user's own names."""
    return {"type": "object", "additionalProperties": each, "title": title, **more}


class Form:
    """The fields of one kind of object. The objects within it are checked later, when their formulas have values.

    Args:
        objects: For some fields, a class of which Python may give an instance in place of what the rule says.
    """

    def __init__(
        self, fields: Mapping[str, Rule | Form], needs: Collection[str] = (), objects: Mapping[str, type] | None = None
    ) -> None:
        self.fields, self.needs, self.objects = dict(fields), needs, objects or {}
        self.schema: Rule = {"type": "object", "properties": self.fields, "additionalProperties": False}
        if needs:
            self.schema["required"] = list(needs)

    @cached_property
    def _validate(self) -> Callable[[Any], Any]:
        own = json.loads(json.dumps(self.schema, default=lambda form: ANYTHING))
        own.pop("required", None)  # A misspelt field says more than the lack of the right one.
        return fastjsonschema.compile({"$schema": _DRAFT, **own}, use_default=False)  # type: ignore[no-any-return]

    def complaint(self, content: Any) -> str:
        """What is wrong, as the end of a sentence. It is empty if nothing is. A field that is None counts as absent."""
        if not isinstance(content, Mapping):
            return f"must be an object with some of: {', '.join(self.fields)}"
        given = {key: value for key, value in content.items() if value is not None or key not in self.fields}
        stated = (key for key in given if not isinstance(given[key], self.objects.get(key, ())))
        try:
            self._validate({key: _as_json(given[key]) if self.fields.get(key) else None for key in stated})
        except fastjsonschema.JsonSchemaValueException as error:
            if error.path[1:]:
                return self._of_value(error.path[1], given[error.path[1]])
            unknown = next(key for key in given if key not in self.fields)
            return f"has no field {unknown!r}. Its fields are: {', '.join(self.fields)}"
        return next((f"needs the field {key!r}" for key in self.needs if key not in given), "")

    def _of_value(self, key: str, value: Any) -> str:
        rule = self.fields[key]
        assert not isinstance(rule, Form)
        if "enum" in rule:
            return f"has {key} = {value!r:.60}. Use one of {', '.join(map(str, rule['enum']))}"
        return f"has {key} = {value!r:.60}, which should be {rule['title']}"


def _as_json(value: Any, depth: int = 2) -> Any:
    """Python also has tuples, and NumPy's numbers. No rule looks deeper than `depth`."""
    match value:
        case Integral():
            return int(value)
        case float() if math.isnan(value):
            return math.inf  # NaN would pass every bound.
        case list() | tuple() if depth:
            return [_as_json(one, depth - 1) for one in value]
        case Mapping() if depth:
            return {str(key): _as_json(one, depth - 1) for key, one in value.items()}
    return value


def for_editors(whole: Form | Rule, title: str) -> Rule:
    """The schema of a whole file, in which a formula may stand for a number."""

    def opened(part: Any) -> Any:
        match part:
            case Form():
                return opened(part.schema)
            case list():
                return [opened(one) for one in part]
            case {"type": "integer" | "number"}:
                return {"anyOf": [part, {"$ref": "#/definitions/formula"}]}
            case dict():
                return {key: opened(one) for key, one in part.items()}
        return part

    return {"$schema": _DRAFT, **opened(whole), "title": title, "definitions": {"formula": _FORMULA}}


class Section:
    """One object that fits its form, and knows its own place for messages."""

    def __init__(self, content: Any, place: str, form: Form) -> None:
        self.content, self.place = content, place
        if complaint := form.complaint(content):
            raise self.error(complaint)

    def error(self, complaint: str) -> LabError:
        return LabError(f"In the launch description, {self.place} {complaint}.")

    def get(self, key: str, default: Any = ...) -> Any:
        if (value := self.content.get(key)) is None and default is ...:
            raise self.error(f"needs the field {key!r}")
        return default if value is None else value

    def choice(self, key: str, allowed: Collection[str], default: Any = ...) -> Any:
        """Among names that no schema can know, such as those of the buffers."""
        value = self.get(key, default)
        if value is not default and value not in allowed:
            raise self.error(f"has {key} = {value!r}. Use one of {', '.join(allowed)}")
        return value

    def integers(self, key: str, default: Any = ..., least: int | None = None) -> Any:
        """One whole number, or a list of them, as a tuple. `least` is a bound that follows from other fields."""
        if (value := self.get(key, default)) is default:
            return default
        values = tuple(map(int, value if isinstance(value, list | tuple) else (value,)))
        if least is not None and min(values) < least:
            raise self.error(f"has {key} = {value!r:.60}, which should be at least {least}")
        return values
