"""Takes the branch out of a `?:`, an `&&` or an `||` whose operands every work-item may as well evaluate.

Every compiler for a GPU does so, and a learner should not be told that `i < n && j < m` diverges twice.
"""

from __future__ import annotations

from collections import Counter

from lab.compiler.translator.builder import Builder
from lab.compiler.translator.tidying import entries
from lab.program import instructions as ir
from lab.program.instructions import Block, Operand, Register

_PLAIN = ("convert", "negate", "~", "!")
"""All that an arm of a `?:` may compute. More would count as work of those who take the other arm."""


def remove_branches(b: Builder) -> None:
    blocks, leading_in = b.kernel.blocks, entries(b.kernel)
    reads = Counter(register for instruction in b.kernel.instructions for register in instruction.operands)
    for position in reversed(range(len(blocks))):
        block = blocks[position]
        branch = block.instructions[-1]
        decision = b.decisions.get(branch)
        if not isinstance(branch, ir.Branch) or decision is None or decision.kind == "if":
            continue
        arms, join = blocks[position + 1 :][: len(decision.arms)], blocks[position + 1 + len(decision.arms)]
        may_compute = decision.kind == "logical" or branch.quiet
        if set(arms) != set(decision.arms) or leading_in[join] != 2 or not block.successors <= {*arms, join}:
            continue
        if all(_is_harmless(b, arm, join, may_compute) for arm in arms) and _flatten(block, branch, arms, reads):
            block.instructions += join.instructions
            if join in b.calling:
                b.calling.add(block)
            del blocks[position + 1 : position + 2 + len(arms)]
    for order, block in enumerate(blocks):
        block.order = order


def _is_harmless(b: Builder, arm: Block, join: Block, may_compute: bool) -> bool:
    *code, last = arm.instructions
    if arm in b.calling or not isinstance(last, ir.Jump) or last.target is not join:
        return False
    return all(
        (isinstance(i, ir.Move) and (i not in b.outcomes or b.outcomes[i].kind == "value"))
        or (isinstance(i, ir.Compute) and (may_compute or i.operation in _PLAIN))
        or isinstance(i, ir.Select | ir.Query)
        or (isinstance(i, ir.Relabel) and i.target is not None)
        for i in code
    )


def _flatten(block: Block, branch: ir.Branch, arms: list[Block], reads: Counter[Register]) -> bool:
    """Each arm ends with moves to the result, which become a `Select` each. For `&&`, one is before the branch."""
    before, hoisted = block.instructions[:-1], []
    results: dict[Block, dict[Register, Operand]] = {}
    for arm in arms:
        code, results[arm] = arm.instructions[:-1], {}
        inside = Counter(register for instruction in code for register in instruction.operands)
        for i in code:
            if isinstance(i, ir.Move) and not inside[i.to] and i.to not in results[arm]:
                results[arm][i.to] = i.value
            elif any(reads[register] > inside[register] for register in i.results):
                return False
            else:
                hoisted.append(i)
    settled = {}
    if len(arms) == 1 and before and isinstance(move := before.pop(), ir.Move):
        settled[move.to] = move.value
    yes, no = (results.get(target, settled) for target in (branch.if_true, branch.if_false))
    if yes.keys() != no.keys() or not yes or any(x in yes for x in (branch.condition, *yes.values(), *no.values())):
        return False
    selects = [ir.Select(to, branch.condition, yes[to], no[to]) for to in yes]
    for select in selects:
        select.site, select.quiet = branch.site, branch.quiet
    block.instructions = [*before, *hoisted, *selects]
    return True
