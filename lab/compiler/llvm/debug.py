"""Reads debug records, which hold what the IR itself lacks: lines, names, signs, and what pointers point to."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from lab.compiler.llvm.syntax import WIDE, unquoted
from lab.floats import BFLOAT16
from lab.program.ctype import BOOL, VOID, CType, Field, array_of, scalar, vector_of, words

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_ENCODINGS = {"DW_ATE_float": "f", "DW_ATE_signed": "i", "DW_ATE_signed_char": "i"}
_NUMBERS_IN_STRUCTS = ("__half", "__nv_bfloat16", "atomic")
"""The lab's structs that are one number to whoever launches a kernel."""


class Location(NamedTuple):
    """In the text that clang was given."""

    line: int
    column: int


class Declared(NamedTuple):
    name: str
    """Empty for what a learner would not look for: a reference, `this`, or a variable of the lab's."""
    type: CType


class DebugInfo:
    def __init__(self, entries: dict[str, str], own_file: str) -> None:
        self._entries, self._own_file = entries, own_file
        self._nodes: dict[str | None, dict[str, str]] = {None: {}, "null": {}}
        self._types: dict[str | None, CType] = {None: VOID, "null": VOID}
        self._locations: dict[str, Location | None] = {}

    def node(self, key: str | None) -> dict[str, str]:
        if key not in self._nodes:
            self._nodes[key] = dict(_FIELD.findall(self._entries[key or ""]))
        return self._nodes[key]

    def items(self, key: str | None) -> list[str]:
        """Of a list such as `!{i32 64, i32 1}`."""
        inside = self._entries[key].partition("{")[2].removesuffix("}") if key else ""
        return [item.split()[-1] for item in inside.split(",") if item]

    def name(self, key: str | None) -> str:
        return unquoted(self.node(key).get("name", '""')).decode(errors="replace")

    def is_own(self, key: str | None) -> bool:
        """Whether it stands in the user's text."""
        return self.node(self.node(key).get("file")).get("filename") == f'"{self._own_file}"'

    def location(self, key: str) -> Location | None:
        """Of an instruction or a function. None within the lab's headers."""
        if key not in self._locations:
            node = self.node(key)
            is_own = int(node.get("line", 0)) and self.is_own(key if "file" in node else node.get("scope"))
            self._locations[key] = Location(int(node["line"]), int(node.get("column", 0))) if is_own else None
        return self._locations[key]

    def variable(self, key: str) -> Declared:
        key = self.node(key).get("var", key)
        node = self.node(key)
        is_shown = (
            self.is_own(key) and "Artificial" not in node.get("flags", "") and not self.is_reference(node["type"])
        )
        return Declared(self.name(key) if is_shown else "", self.type(node["type"]))

    def signature(self, function: str | None) -> list[str]:
        """The keys of the result's type and of the parameters' types."""
        return self.items(self.node(self.node(function).get("type")).get("types"))

    def _layers(self, key: str | None) -> Iterator[dict[str, str]]:
        """The qualifiers and type names around a type, and last that type."""
        yield (node := self.node(key))
        if re.fullmatch(r"DW_TAG_(typedef|template_alias|(const|volatile|restrict|atomic)_type)", node.get("tag", "")):
            yield from self._layers(node.get("baseType"))

    def is_reference(self, key: str) -> bool:
        return [*self._layers(key)][-1].get("tag") in _POINTERS[1:]

    def points_to_const(self, key: str) -> bool:
        target = [*self._layers(key)][-1].get("baseType")
        return any(layer.get("tag") == "DW_TAG_const_type" for layer in self._layers(target))

    def is_plain_value(self, key: str) -> bool:
        """Whether it may be copied byte by byte."""
        return "PassByReference" not in [*self._layers(key)][-1].get("flags", "")

    def type(self, key: str | None) -> CType:
        if key not in self._types:
            self._types[key] = self._new_type(key, self.node(key))
        return self._types[key]

    def _new_type(self, key: str | None, node: dict[str, str]) -> CType:
        tag, size = node.get("tag", ""), int(node.get("size", 0)) // 8
        if encoding := node.get("encoding"):
            if encoding == "DW_ATE_boolean":
                return BOOL
            if encoding == "DW_ATE_complex_float":
                return array_of(scalar(f"f{size // 2}"), 2)
            if node.get("name") == '"__bf16"':
                return scalar(BFLOAT16)
            return scalar(f"{_ENCODINGS.get(encoding, 'u')}{size}") if size in (1, 2, 4, 8) else WIDE
        if tag in _POINTERS or tag == "DW_TAG_unspecified_type":
            pointer = self._types[key] = CType("pointer", 8)
            pointer.inner = self.type(node.get("baseType"))
            return pointer
        if tag == "DW_TAG_ptr_to_member_type":
            return array_of(scalar("i8"), size // 8)
        if tag == "DW_TAG_array_type":
            type_ = self.type(node["baseType"])
            for counts in reversed([self.node(item).get("count", "0") for item in self.items(node["elements"])]):
                count = int(counts) if counts.isdigit() else 0
                type_ = (vector_of if "Vector" in node.get("flags", "") else array_of)(type_, count)
            return type_
        if tag in ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"):
            return self._record(key, node, size)
        if tag == "DW_TAG_enumeration_type" and "baseType" not in node:
            return scalar(f"u{size}")
        return self.type(node.get("baseType"))

    def _record(self, key: str | None, node: dict[str, str], size: int) -> CType:
        record = self._types[key] = CType("union" if "union" in node["tag"] else "struct", size)
        fields, bits = [], set()
        for item in self.items(node.get("elements")):
            member = self.node(item)
            offset, flags = int(member.get("offset", 0)), member.get("flags", "")
            if "BitField" in flags:
                bits |= set(range(offset // 8, math.ceil((offset + int(member.get("size", 0))) / 8)))
            elif member.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance") and "Static" not in flags:
                if "Virtual" in flags:
                    return words(size)
                fields.append(Field(self.name(item), offset // 8, self.type(member["baseType"])))
        record.fields = (*fields, *(Field("", byte, words(1)) for byte in sorted(bits)))
        if self.is_own(key):
            return record
        if [field.name for field in fields] in (["x", "y"], list("xyzw")):
            record.as_vector = vector_of(fields[0].type, len(fields))
        return fields[-1].type if self.name(key).partition("<")[0] in _NUMBERS_IN_STRUCTS else record
