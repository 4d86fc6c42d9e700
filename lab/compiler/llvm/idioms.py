"""Undoes what clang adds to the source's own operations, where it would count as work or show as a false race.

Clang's names tell these idioms from what a program could write itself. They hold because its version is fixed.
The idioms become opcodes of the lab's:

| Opcode | Meaning |
|---|---|
| same | Its first operand. The flag `i` or `u` gives that a sign |
| negate, not | `-x` and `~x` or `!x` |
| pick | OpenCL's `?:` of vectors, by each lane's top bit |
| skip | Nothing |
"""

from __future__ import annotations

from collections import defaultdict

from lab.compiler.llvm.module import Block
from lab.compiler.llvm.syntax import POINTER, WIDE, Instruction, Value


def simplify(blocks: list[Block]) -> None:
    code = [instruction for block in blocks for instruction in block.instructions]
    idioms = _Idioms(code)
    for instruction in code:
        idioms.simplify(instruction)
    for block in blocks:
        block.instructions = [new for old in block.instructions for new in (*idioms.before[old], old)]


class _Idioms:
    def __init__(self, code: list[Instruction]) -> None:
        self.named = {instruction.name: instruction for instruction in code if instruction.name}
        self.users: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in code:
            for operand in instruction.operands:
                if isinstance(operand.what, str):
                    self.users[operand.what].append(instruction)
        self.before: dict[Instruction, list[Instruction]] = defaultdict(list)

    def maker(self, value: Value) -> Instruction:
        return self.named.get(value.what if isinstance(value.what, str) else "") or Instruction("")

    def _spelt_out(self, given: Value, user: Instruction) -> Value:
        """A constant that is still to be worked out becomes an instruction, unless it is an address."""
        if isinstance(given.what, list):
            return Value(given.type, [self._spelt_out(part, user) for part in given.what])
        if not isinstance(made := given.what, Instruction):
            return given
        made.operands = [self._spelt_out(operand, user) for operand in made.operands]
        if made.opcode in ("getelementptr", "addrspacecast"):
            return given
        made.name = f"%constant.{id(made)}"
        self.before[user].append(made)
        return Value(given.type, made.name)

    def simplify(self, i: Instruction) -> None:
        if i.type is WIDE or any(given.type is WIDE for given in i.operands):
            return
        if any(isinstance(given.what, list | Instruction) for given in i.operands):
            i.operands = [self._spelt_out(given, i) for given in i.operands]
        match i.opcode:
            case "sext" | "zext" if i.is_named("idxprom", "idx.ext") and i.operands[0].type.kind == "scalar":
                i.opcode, i.flags = "same", ["i" if i.opcode == "sext" else "u"]
            case "zext" | "trunc" if i.is_named("sh_prom"):
                i.opcode, i.flags = "same", []
            case "trunc" if i.is_named("loadedv"):
                i.opcode, i.flags = "same", []
            case "and" if i.is_named("shl.mask", "shr.mask"):
                i.opcode = "same"
            case "icmp" | "fcmp" if i.is_named("tobool") and all(self._only_tests(i, u) for u in self.users[i.name]):
                i.opcode, i.flags = "same", []
            case "sub" if i.operands[0].what == 0:
                i.opcode, i.operands = "negate", i.operands[1:]
            case "xor" if i.is_named("not", "lnot"):
                i.opcode, i.operands = "not", i.operands[:1]
            case "add" | "fadd" if i.is_named("dec") and i.type.kind == "scalar":
                i.opcode, i.operands[1] = i.opcode.replace("add", "sub"), Value(i.type, 1)
            case "or" if i.is_named("cond"):
                self._pick(i)
            case "extractelement":
                self._load_one_lane(i)
            case "store":
                self._store_some_lanes(i)

    @staticmethod
    def _only_tests(value: Instruction, user: Instruction) -> bool:
        return user.opcode in ("br", "select") and all(other.what != value.name for other in user.operands[1:])

    def _pick(self, i: Instruction) -> None:
        """Clang writes `(no & ~mask) | (yes & mask)`, which would give the result the history of both."""
        no, yes = map(self.maker, i.operands)
        mask = self.maker(yes.operands[1])
        test = self.maker(mask.operands[0])
        i.opcode, i.operands = "pick", [test.operands[0], yes.operands[0], no.operands[0]]
        for unused in (self.maker(no.operands[1]), no, yes, mask, test):
            unused.opcode = "skip"

    def _lane(self, load: Instruction, index: Value, user: Instruction) -> Value:
        address = Instruction("getelementptr", POINTER, [load.operands[0], index], f"{load.name}.lane")
        address.subject, address.metadata = load.type.element, user.metadata
        self.before[user].append(address)
        user.align, user.flags, load.opcode = min(load.align, load.type.element.size), load.flags, "skip"
        return Value(POINTER, address.name)

    def _load_one_lane(self, i: Instruction) -> None:
        """`v[k]` reads one lane, and may be out of bounds."""
        vector, index = self.maker(i.operands[0]), i.operands[1]
        if vector.opcode == "load" and isinstance(index.what, str) and self.users[vector.name] == [i]:
            i.opcode, i.operands = "load", [self._lane(vector, index, i)]

    def _store_some_lanes(self, i: Instruction) -> None:
        """For `v.x = a`, clang reads all of `v`, changes a lane and stores it all. The others become undefined."""
        change = self.maker(i.operands[0])
        if change.opcode not in ("insertelement", "shufflevector"):
            return
        old = self.maker(change.operands[0])
        if old.opcode != "load" or old.operands[0] != i.operands[1] or old.location != i.location:
            return
        if change.opcode == "insertelement" and isinstance(change.operands[2].what, str):
            i.operands, change.opcode = [change.operands[1], self._lane(old, change.operands[2], i)], "skip"
        else:
            old.opcode, change.operands[0] = "skip", Value(old.type, None)
