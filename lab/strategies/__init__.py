"""How a problem is solved: the catalogue, and the way from a problem to a plan and back to a value."""

from lab.strategies.catalogue import choose_strategy, get_strategy, list_strategies
from lab.strategies.planning import depth_bound, device_for, make_plan, problem_for, read_value, solve
from lab.strategies.strategy import COMMUTATIVE, Job, Lesson, Need, Option, Strategy

__all__ = [
    "COMMUTATIVE",
    "Job",
    "Lesson",
    "Need",
    "Option",
    "Strategy",
    "choose_strategy",
    "depth_bound",
    "device_for",
    "get_strategy",
    "list_strategies",
    "make_plan",
    "problem_for",
    "read_value",
    "solve",
]
