"""Says why a total, on the way to known values, holds other terms than it should."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis.diagnosis.arithmetic import IDENTITIES, OPERATORS
from lab.analysis.diagnosis.carries import carry
from lab.analysis.diagnosis.evidence import Evidence, Mismatch
from lab.analysis.diagnosis.lanes import ONLY_ONE_LANE
from lab.analysis.diagnosis.missed import missed
from lab.analysis.diagnosis.surplus import repeated, shifted, strangers
from lab.analysis.diagnosis.totals import Fault, total_at_fault
from lab.analysis.diagnosis.trail import Inquiry, shown, written
from lab.analysis.findings import Finding, plural
from lab.analysis.outputs import name_inputs
from lab.plan import Array
from lab.problem.fold import make_fold
from lab.report import join, say
from lab.simulator.recording import FIRST_INPUT, Access, Recording


class _Case:
    """The total at fault, beside all other values that hold one of its terms."""

    def __init__(self, q: Inquiry, fault: Fault) -> None:
        self.q, self.fault, self.total, self.arithmetic = q, fault, fault.total, q.arithmetic
        self.wanted = np.concatenate(self.total.wanted(fault.span))
        self.absent = sorted(set(self.wanted.tolist()) - self.total.held.keys())
        self.noun = self.total.noun

    @cached_property
    def retagged(self) -> dict[int, int]:
        """The terms of this family as the inputs that they stand for, and its partial results as themselves."""
        run, arithmetic, shapes = self.q.run, self.arithmetic, self.total.examples.keys()
        reached = {*self.wanted.tolist(), *self.total.held}
        tags = {tag: tag for tag in reached if arithmetic.form(tag).shape in shapes}
        for tag, operands in enumerate(run.nodes[["left", "right"]].tolist(), run.first_node):
            if not reached.isdisjoint(operands):
                reached.add(tag)
        for node in arithmetic.cone(list(reached)):
            form = arithmetic.form(node.tag)
            if form.shape in shapes:
                tags[node.tag] = arithmetic.anchor(node.tag)
            elif form.operator == self.total.operator and form.terms & shapes:
                tags[node.tag] = arithmetic.source(node.tag)
        return tags

    @cached_property
    def holdings(self) -> dict[int, int]:
        """For each partial result, the wanted inputs that it holds, as bits."""
        bits, tags = {tag: 1 << k for k, tag in enumerate(self.wanted.tolist())}, self.retagged
        for tag in sorted({tag for tag in tags.values() if tag in self.arithmetic.nodes}):
            node = self.arithmetic.nodes[tag]
            a, b = (bits.get(tags.get(operand, 0), 0) for operand in (node.left, node.right))
            bits[tag] = a & ~b if node.symbol == "-" else a | b
        return {tag: held for tag, held in bits.items() if tag in self.arithmetic.nodes}

    @property
    def holds_only(self) -> str:
        held = sorted(self.total.held)
        return say(
            "a {noun} over only {count:,} of the {wanted:,} inputs: {inputs}",
            noun=self.noun,
            count=len(self.wanted) - len(self.absent),
            wanted=len(self.wanted),
            inputs=name_inputs(self.q.run, held),
        )


def wrong_total(q: Inquiry) -> Finding | None:
    if (fault := total_at_fault(q)) is None:
        return None
    case = _Case(q, fault)
    causes = (
        _extra_term,
        _other_operator,
        _other_inputs,
        _carry,
        _whole_elsewhere,
        _mixed_scales,
        _never_joined,
        _no_term,
        _by_its_inputs,
    )
    finding = next(filter(None, (cause(case) for cause in causes)), None)
    return finding and replace(finding, missed=tuple(case.absent))


def _extra_term(c: _Case) -> Finding | None:
    """The inputs are right, and a start value or a term of padding is one too many."""
    q, extras = c.q, c.total.extras
    if c.total.differs(c.fault.span, "kept"):
        return None
    value = max((term.value for term in extras), key=abs)
    term = next(term for term in extras if term.value == value)
    sites = Counter(c.arithmetic.site_of(other.tag) for other in extras if other.value == value)
    times, site = sum(other.times for other in extras if other.value == value), sites.most_common()[0][0]
    words = {"value": shown(term.value), "noun": c.noun, "times": plural(times, "time")}
    if c.fault.extras == "once":
        message = say("The value {value} gets into the {noun} {times}, but belongs in it once.", **words)
    elif c.arithmetic.holds_input(term.tag):
        message = say(
            "This line also makes the term {value} where there is no input, and that gets into the {noun} {times}. "
            "Padding is harmless only if the term that is made from it is the identity.",
            **words,
        )
    else:
        message = say("The value {value} gets into the {noun} {times}, but is no input, and ", **words)
        message += say("the identity is {identity}.", identity=shown(IDENTITIES[c.total.operator]))
    return q.finding("wrong-identity", q.at_site(term.user, site), message, [c.arithmetic.nodes[term.user].site])


def _other_operator(c: _Case) -> Finding | None:
    """The parts of the total are combined, but with another operator."""
    q, form, shapes = c.q, c.arithmetic.form, c.total.examples.keys()
    for node in q.nodes:
        parts = [form(tag).operator == c.total.operator and form(tag).terms & shapes for tag in (node.left, node.right)]
        if all(parts) and OPERATORS.get(node.symbol, c.total.operator) != c.total.operator:
            message = say("This line takes {it}, but those are two parts of a {noun}.", it=written(node), noun=c.noun)
            return q.finding("wrong-value", c.arithmetic.row(node.tag), message)
    return None


def _other_inputs(c: _Case) -> Finding | None:
    """The total is over another row."""
    q, term = c.q, c.total.regular[0]
    if len(c.absent) < len(c.wanted) or c.fault.span.kind not in ("row", "column"):
        return None
    message = say(
        "It is computed from a {noun} over {held}, which this line loads, but it needs that over {wanted}.",
        noun=c.noun,
        held=name_inputs(q.run, list(c.total.held)),
        wanted=name_inputs(q.run, c.absent),
    )
    return q.finding("wrong-value", q.load_of(c.arithmetic.anchor(term.tag), term.user), message, [c.total.use["site"]])


def _carry(c: _Case) -> Finding | None:
    if c.fault.span.kind not in ("inclusive", "exclusive") or not c.absent:
        return None
    return carry(c.q, c.absent, int(c.total.wanted(c.fault.span._replace(kind="inclusive"))[0][-1]))


def _whole_elsewhere(c: _Case) -> Finding | None:
    """The complete total exists by the time that a part of it is used."""
    q, use, everything = c.q, c.total.use, (1 << len(c.wanted)) - 1
    wholes = [c.arithmetic.row(tag) for tag, held in c.holdings.items() if held == everything] if c.absent else []
    whole = next((row for row in wholes if row["tick"] < use["tick"]), None)
    if whole is None or c.fault.span.kind in ("inclusive", "exclusive"):
        return None
    use = q.first_without(whole["item"], use)
    message = say(
        "Here {user} uses {part}. It is {owner} that has the whole {noun}, from {line}.",
        user=q.who(use),
        part=c.holds_only,
        owner=q.who(whole),
        noun=c.noun,
        line=q.line(whole["site"]),
    )
    taken = _last_read(c)
    shuffles = q.shuffles_before(whole)
    if taken is None and len(shuffles) and whole["tick"] == c.arithmetic.row(c.total.tag)["tick"]:
        return q.finding(
            "missed-input", use, join(" ", [message, ONLY_ONE_LANE]), [whole["site"], shuffles["site"][-1]]
        )
    return q.finding("missed-input", use if taken is None else taken, message, [whole["site"], use["site"]])


def _last_read(c: _Case) -> Any:
    """The load by which the user of the total came by it, if it took it from memory."""
    use, accesses = c.total.use, c.q.run.accesses
    reads = accesses[(accesses["item"] == use["item"]) & (accesses["tick"] < use["tick"])]
    reads = [read for read in reads[reads["kind"] < Access.WRITE] if c.retagged.get(read["tag"]) == c.total.tag]
    return reads[-1] if reads else None


def _mixed_scales(c: _Case) -> Finding | None:
    """Terms were computed from a running maximum, and are added as if it had never changed."""
    q, arithmetic = c.q, c.arithmetic
    scales = {tag: tag for tag in q.totals if arithmetic.form(tag).operator == c.total.operator != "sum"}
    for node in q.nodes if scales and c.absent else ():
        tags = [scales[operand] for operand in (node.left, node.right) if operand in scales]
        values = [arithmetic.nodes[tag].value for tag in tags]
        if node.symbol == "+" and len(set(values)) > 1:
            message = say(
                "This line adds two values that were computed from different versions of the {noun}, {a} and {b}. "
                "Such values can be added only once both are scaled to the same {noun}.",
                noun=c.noun,
                a=shown(values[0]),
                b=shown(values[1]),
            )
            related = [arithmetic.nodes[tag].site for tag in tags]
            is_in_loop = node.site in q.run.launches[arithmetic.row(node.tag)["launch"]].loops
            if any(arithmetic.row(tag)["item"] == arithmetic.row(node.tag)["item"] for tag in tags) or not is_in_loop:
                return q.finding("wrong-value", arithmetic.row(node.tag), message, related)
        if tags and node.tag not in scales:
            scales[node.tag] = max(tags)
    return None


def _never_joined(c: _Case) -> Finding | None:
    """Other work-items have the rest, in totals of their own that the same instruction makes."""
    q, arithmetic, made = c.q, c.arithmetic, c.arithmetic.row(c.total.tag)
    own, union, others = c.holdings.get(c.total.tag, 0), 0, []
    for tag, held in c.holdings.items():
        if (row := arithmetic.row(tag))["tick"] == made["tick"] and held & ~own:
            union |= held
            others.append(row)
    if own | union != (1 << len(c.wanted)) - 1 or not others or len(q.difference.cells) < len(c.wanted):
        return None
    launch, taken = q.run.launches[made["launch"]], _last_read(c)
    (group, place), (other_group, other_place) = (divmod(row["item"], launch.group_size) for row in (made, others[0]))
    if group != other_group:
        team = say("<group>")
    elif place // launch.warp_width != other_place // launch.warp_width:
        team = say("<sub-group>")
    elif len(shuffles := q.shuffles_before(made)) and shuffles["step"][-1] >= made["step"] - 1:
        message = say("These shuffles leave {who} with {part}.", who=q.who(made), part=c.holds_only)
        message += say(" It takes one for each power of two below {width} to reach all lanes.", width=launch.warp_width)
        loop = q.at_site(c.total.tag, launch.loops.get(made["site"]))
        return q.finding("missed-input", loop, message, [made["site"]])
    elif taken is None:
        team = say("<work-item>")
    else:  # A tree in memory has stopped too soon.
        return None
    message = say(
        "Here {who} gets {part}. Each {team} has a part of its own, and nothing combines them before {line} uses it.",
        who=q.who(c.total.use),
        part=c.holds_only,
        team=team,
        line=q.line(c.total.use["site"]),
    )
    row = q.last_handled(c.total.tag, c.total.use["tick"]) if taken is None else taken
    return q.finding("missed-input", row, message, [made["site"], c.total.use["site"]])


def _no_term(c: _Case) -> Finding | None:
    """Other lines may well read the input, but the one that makes the terms never does."""
    q, term = c.q, c.total.regular[0]
    is_all = max(c.total.held.values()) == 1 and len(c.total.held) + len(c.absent) == len(c.wanted)
    if not c.absent or not is_all or term.tag not in c.arithmetic.nodes:
        return None
    like = (c.arithmetic.nodes[tag] for tag, input_ in c.retagged.items() if tag != input_ == c.absent[0])
    if any(node.site == c.arithmetic.nodes[term.tag].site for node in like):
        return None
    row = q.load_of(c.arithmetic.anchor(term.tag), term.tag, anywhere=True)
    message = say(
        "It depends on a {noun} that lacks {count}: {inputs}. "
        "This line loads the inputs for its terms, but never those.",
        noun=c.noun,
        count=plural(len(c.absent), "input"),
        inputs=name_inputs(q.run, c.absent),
    )
    return q.finding("missed-input", row, message, [q.run.launches[row["launch"]].loops.get(row["site"])])


def _by_its_inputs(c: _Case) -> Finding | None:
    """The causes of a wrong reduction apply, in a recording that shows just this total."""
    q, span = c.q, c.fault.span
    own = int(c.total.wanted(span._replace(kind="inclusive"))[0][-1]) if span.kind.endswith("clusive") else None
    mismatch = Mismatch(q.difference.buffer, [q.cell], "", c.wanted, own)
    evidence = Evidence(_only_this_total(c), mismatch, make_fold(c.total.operator, np.dtype(np.float32)))
    finding = next(filter(None, (cause(evidence) for cause in (shifted, strangers, missed, repeated))), None)
    if finding is None or c.total.tag == c.arithmetic.source(q.tag):
        return finding
    lead = say("It depends on a {noun} that {line} uses.", noun=c.noun, line=q.line(c.total.use["site"]))
    return replace(finding, message=join(" ", [lead, finding.message]))


def _only_this_total(c: _Case) -> Recording:
    """Its terms are inputs there, and the wrong cell holds the total itself."""
    run, arithmetic, buffer = c.q.run, c.arithmetic, c.q.difference.buffer
    kept = np.array(sorted(c.holdings), np.intp)
    tags = np.ones(run.first_node + len(run.nodes) - FIRST_INPUT + 1, np.int32)
    numbers = dict(zip(kept.tolist(), range(run.first_node, run.first_node + len(kept)), strict=True))
    tags[np.array(list(c.retagged)) - FIRST_INPUT] = [numbers.get(tag, tag) for tag in c.retagged.values()]

    def renamed(old: Array) -> Array:
        return np.where(old < FIRST_INPUT, old, tags[np.maximum(old - FIRST_INPUT, -1)])

    nodes, accesses = run.nodes[kept - run.first_node], run.accesses.copy()
    nodes["left"], nodes["right"] = renamed(nodes["left"]), renamed(nodes["right"])
    is_load = (accesses["tag"] >= FIRST_INPUT) & (accesses["tag"] < run.first_node) & (accesses["kind"] < Access.WRITE)
    is_load &= accesses["region"] < len(run.plan.buffers)
    sites = {
        c.q.load_of(arithmetic.anchor(term.tag), term.tag if term.tag in arithmetic.nodes else term.user)["site"]
        for term in (*c.total.examples.values(), c.total.regular[-1])
    }
    is_result = accesses["region"] == run.plan.buffers.index(run.plan.buffer(buffer))
    is_other = np.isin(accesses["tag"], list(arithmetic.forms.keys() - c.retagged.keys())) & ~is_result
    is_kept = np.where(is_load, np.isin(accesses["site"], list(sites)), ~is_other)
    is_kept &= (accesses["kind"] >= Access.WRITE) | (accesses["tick"] <= arithmetic.row(c.total.tag)["tick"])
    accesses["tag"] = np.where(is_load, accesses["tag"], renamed(accesses["tag"]))
    final = renamed(run.final_tags[buffer])
    final[c.q.cell] = numbers[c.total.tag]
    return replace(run, nodes=nodes, accesses=accesses[is_kept], final_tags={**run.final_tags, buffer: final})
