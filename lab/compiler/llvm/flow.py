"""Gives a function's branches the shape that its source has, which the counts of steps and of divergence rest on."""

from __future__ import annotations

from lab.compiler.llvm.module import Block
from lab.compiler.llvm.syntax import TRUTH, Instruction, Value

TURN = "turn"
"""The flag of the one jump that starts a loop's next turn."""


def reshape(blocks: list[Block]) -> None:
    while any([_join_condition(blocks, k) for k in range(len(blocks) - 1)]):  # noqa: C419
        pass
    _give_loops_one_end(blocks)


def _phis(block: Block) -> list[Instruction]:
    return [instruction for instruction in block.instructions if instruction.opcode == "phi"]


def _join_condition(blocks: list[Block], k: int) -> bool:
    """For `if (a && b)`, clang branches on `a` and then on `b`. This makes `a && b` a value with one branch on it."""
    first, second = blocks[k], blocks[k + 1]
    targets = first.last.labels
    if not second.is_named("land.lhs.true", "lor.lhs.false") or len(targets) != 2 or second.label not in targets:
        return False
    order = {block.label: position for position, block in enumerate(blocks)}
    settled, reach = targets[targets[0] == second.label], 0
    for position in range(k + 1, order[settled]):
        last = blocks[position].last
        ahead = [order[label] for label in last.labels]
        if reach <= position and last.opcode == "br" and last.operands and settled in last.labels:
            return min(ahead) > position and _join(blocks, first, position, settled)
        reach = max([reach, *ahead])
    return False


def _join(blocks: list[Block], first: Block, position: int, settled: str) -> bool:
    second, join = blocks[position], Block(f"%join{len(blocks)}")
    branch = second.instructions.pop()
    for phi in (phi for block in blocks if block.label in branch.labels for phi in _phis(block)):
        kept = [(label, value) for label, value in zip(phi.labels, phi.operands, strict=True) if label != first.label]
        phi.labels = [join.label if label == second.label else label for label, _ in kept]
        phi.operands = [value for _, value in kept]
    both = [Value(TRUTH, int(settled == branch.labels[0])), branch.operands[0]]
    join.instructions = [Instruction("phi", TRUTH, both, f"{join.label}.value", labels=[first.label, second.label])]
    join.instructions.append(branch)
    branch.operands = [Value(TRUTH, join.instructions[0].name)]
    first.last.labels = [join.label if label == settled else label for label in first.last.labels]
    second.instructions.append(Instruction("br", labels=[join.label]))
    blocks.insert(position + 1, join)
    return True


def _give_loops_one_end(blocks: list[Block]) -> None:
    """All jumps back to a block go through one new block after the last of them, where the work-items meet again."""
    seen: dict[str, list[Block]] = {}
    for block in blocks:
        seen[block.label] = []
        for label in set(block.last.labels) & seen.keys():
            seen[label].append(block)
    for top in list(blocks):
        if not (sources := seen[top.label]):
            continue
        jump = Instruction("br", flags=[TURN], labels=[top.label], metadata=dict(sources[-1].last.metadata))
        end = Block(f"{top.label}.turn", [jump])
        for source in sources:
            source.last.labels = [end.label if label == top.label else label for label in source.last.labels]
        for phi in _phis(top):
            phi.labels = [end.label if label == sources[-1].label else label for label in phi.labels]
        blocks.insert(blocks.index(sources[-1]) + 1, end)
