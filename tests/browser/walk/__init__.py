"""Seeded random walks, which hold after each step that the newest text is shown or can be brought back."""

import random
from itertools import count, islice


class Walk:
    """A subclass has a method for each step of its `DECK`, `check` for after each step, and `finish`.

    The steps are dealt like cards, so that a walk as long as the deck takes each of them.
    """

    DECK = ()

    def __init__(self, seed):
        self.seed, self.random, self.numbers = seed, random.Random(seed), count(1000)

    def take(self, steps=None):
        deals = (step for _ in count() for step in self.random.sample(self.DECK, len(self.DECK)))
        for number, step in enumerate(islice(deals, steps or len(self.DECK)), 1):
            print(f"seed {self.seed}, step {number}: {step}", end=" ", flush=True)
            print(getattr(self, step)() or "", flush=True)
            self.check()
        self.finish()
