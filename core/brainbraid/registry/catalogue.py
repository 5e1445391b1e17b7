"""Installed components and their options, described for people."""

import json
from dataclasses import asdict, dataclass
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from brainbraid.components.base import Component
from brainbraid.errors import InputError
from brainbraid.registry.registry import KINDS, installed

PLAIN_NAMES = {
    int: "integer",
    float: "number",
    str: "text",
    bool: "true or false",
    NoneType: "null",
    Any: "any",
}


@dataclass(frozen=True)
class Option:
    name: str
    accepts: str
    default: str
    description: str


def catalogue() -> dict[str, list[Any]]:
    registry, components, clashes = installed(), [], {}
    for entry in sorted(registry.entries, key=lambda e: (KINDS.index(e.component.kind), e.component.name)):
        kind, name = entry.component.kind, entry.component.name
        components.append(
            {"kind": kind, "name": name, "package": entry.package, "version": entry.version}
            | {"summary": entry.component.summary(), "citation": entry.component.citation}
        )
        try:
            registry.entry(kind, name)
        except InputError as error:
            clashes[kind, name] = str(error)
    return {
        "components": components,
        "broken": [asdict(b) for b in registry.broken],
        "clashes": list(clashes.values()),
    }


def options_of(model: type[BaseModel]) -> list[Option]:
    model.model_rebuild()
    options = []
    for name, field in model.model_fields.items():
        default = "required"
        if not field.is_required():
            value = to_jsonable_python(field.get_default(call_default_factory=True))
            value = value["use"] if isinstance(value, dict) and list(value) == ["use"] else value
            default = "default: " + json.dumps(value).replace('"', "")
        options.append(
            Option(name, _accepts(field.annotation), default, " ".join((field.description or "").split()))
        )
    return options


def _accepts(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _accepts(arguments[0])
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(map(_accepts, arguments)))
    if origin in (list, tuple):
        return f"list of ({inner})" if " or " in (inner := _accepts(arguments[0])) else f"list of {inner}"
    if origin is dict:
        return "mapping"
    if isinstance(annotation, type) and issubclass(annotation, Component | BaseModel | PurePath):
        return getattr(annotation, "kind", "path" if issubclass(annotation, PurePath) else "mapping")
    return PLAIN_NAMES.get(annotation, getattr(annotation, "__name__", str(annotation)))
