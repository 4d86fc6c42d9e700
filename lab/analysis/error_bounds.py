"""How far rounding can move each value of a recorded run, to first order: by its arithmetic, and by its problem."""

from __future__ import annotations

import numpy as np

from lab.floats import FLOATS, finfo
from lab.plan import Array
from lab.simulator.recording import FIRST_INPUT, Recording, numbers

_SUMS = ("+", "-", "fma", "mad", "combine")
_ROUNDINGS_OF_A_FUNCTION = 4
_RANDOM_DIRECTIONS = 5


@np.errstate(all="ignore")
def carried_error(run: Recording, tags: Array) -> Array:
    """Sums add their operands' absolute errors, and all other operations the relative ones."""
    nodes = run.nodes
    sizes = np.nan_to_num(np.abs(numbers(nodes["bits"], nodes["type"])), posinf=0)
    units = np.zeros(len(nodes))
    for dtype in FLOATS:
        units[nodes["type"] == ord(dtype.char)] = float(finfo(dtype).eps) / 2
    adds = np.isin(nodes["symbol"], [k for k, name in enumerate(run.names) if name in _SUMS])
    left, right = (np.maximum(nodes[side] - run.first_node + 1, 0).tolist() for side in ("left", "right"))
    absolute, relative = [0.0], [0.0]
    for a, b, size, unit, is_sum in zip(left, right, sizes.tolist(), units.tolist(), adds.tolist(), strict=True):
        if is_sum:
            error = absolute[a] + absolute[b] + unit * size
        else:
            error = (relative[a] + relative[b] + _ROUNDINGS_OF_A_FUNCTION * unit) * size
        absolute.append(error)
        relative.append(error / size if size else 0.0)
    bounds: Array = np.array(absolute)[np.maximum(tags - run.first_node + 1, 0)]
    return bounds


@np.errstate(all="ignore")
def sensitivity(run: Recording, tags: Array) -> Array:
    """How far each value moves if every input changes by a small share of itself, divided by that share.

    For a sum it is the sum of the inputs' sizes. It is a derivative, so it belongs to the function that the kernel
    computes and not to its way there: terms that cancel in the kernel cancel here too. The inputs are all moved
    upwards, and then in a few random directions.
    """
    nodes, random = run.nodes, np.random.default_rng(0)
    value, a, b = (numbers(nodes[f"{side}bits"], nodes[f"{side}type"]) for side in ("", "left_", "right_"))
    by_left, by_right = _slopes(np.array(run.names, str)[nodes["symbol"]], value, a, b)
    left, right = (np.maximum(nodes[side] - run.first_node + 1, 0) for side in ("left", "right"))
    made = np.concatenate([[0], value])
    steps = [left, right, by_left * _passed_on(made[left], a), by_right * _passed_on(made[right], b)]
    rows = list(zip(*(np.nan_to_num(column, posinf=0, neginf=0).tolist() for column in steps), strict=True))
    wanted, largest = np.maximum(tags - run.first_node + 1, 0), np.zeros(len(tags))
    inputs = run.first_node - FIRST_INPUT
    for direction in range(_RANDOM_DIRECTIONS + 1):
        shares = random.uniform(-1, 1, inputs) if direction else np.ones(inputs)
        direct = np.zeros(len(nodes))
        for operand, slope, size in ((nodes["left"], by_left, a), (nodes["right"], by_right, b)):
            reads = (operand >= FIRST_INPUT) & (operand < run.first_node)
            direct[reads] += (slope * np.abs(size))[reads] * shares[operand[reads] - FIRST_INPUT]
        moves = [0.0]
        for (i, j, by_i, by_j), own in zip(rows, np.nan_to_num(direct, posinf=0, neginf=0).tolist(), strict=True):
            moves.append(own + by_i * moves[i] + by_j * moves[j])
        largest = np.fmax(largest, np.abs(np.array(moves)[wanted]))
    return largest


def _slopes(symbols: Array, value: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """The derivatives by the left and by the right operand. An unknown operation is taken to be like a product."""
    cases = [symbols == "*", symbols == "/", symbols == "-", np.isin(symbols, _SUMS), value == a, value == b]
    return (
        np.select(cases, [b, 1 / b, 1, 1, 1, 0], value / a),
        np.select(cases, [a, -value / b, -1, 1, 0, 1], value / b),
    )


def _passed_on(made: Array, used: Array) -> Array:
    """A function of one value, such as `exp`, leaves no node. Its slope is taken to be at least 1."""
    ratio = np.where(made == 0, 1, used / made)
    slopes: Array = np.copysign(np.fmax(np.abs(ratio), 1), ratio)
    return slopes
