"""Grades a made-up class twice: `python -m tests.benchmarks.grading`.

Each student hands in one kernel for each of the first ten notebooks with exercises. Most are solutions, and the rest
are changed starters, kernels without their barriers, endless loops and typing errors.
No two files have the same text.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lab.classroom import list_exercises
from lab.classroom.loading import solution

EXERCISES = 10
ENDLESS = "{\n    for (volatile ulong turn = 1; turn; turn++);\n"


def work(exercise, dice):
    right = solution(exercise)
    before, _, body = right.rpartition(")\n{\n")
    attempts = [
        right,
        exercise.starter,
        right.replace("barrier(", "(void)("),
        f"{before})\n{ENDLESS}{body}",
        right[:-9],
    ]
    return dice.choices(attempts, [12, 3, 3, 1, 1])[0] + f"\n#define MINE {dice.getrandbits(32)}\n"


def hand_in(folder, students):
    """Writes the class, and returns the arguments of `lab` that grade it from that folder."""
    by_notebook = {exercise.notebook: exercise for exercise in list_exercises() if not exercise.is_prediction}
    exercises, dice = list(by_notebook.values())[:EXERCISES], random.Random(0)
    for student in range(students):
        (home := Path(folder, "class", f"student {student}")).mkdir(parents=True)
        for exercise in exercises:
            (home / exercise.file_name).write_text(work(exercise, dice), encoding="utf-8")
    return ["grade", "class", "--seed", "48151", "--only", *(exercise.name for exercise in exercises)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=60)
    students = parser.parse_args().students
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lab", *hand_in(folder, students)]
        for table in ("first.csv", "second.csv"):
            start, before = time.perf_counter(), os.times().children_user + os.times().children_system
            subprocess.run([*command, "--csv", table], cwd=folder, check=True, capture_output=True)
            seconds, used = time.perf_counter() - start, os.times().children_user + os.times().children_system - before
            print(f"{students} students, {EXERCISES} exercises each: {seconds:.0f} s, and {used:.0f} s of CPU time")
        first, second = (Path(folder, table).read_text(encoding="utf-8") for table in ("first.csv", "second.csv"))
    totals = [float(line.split(",")[-2]) for line in first.splitlines()[1:]]
    print(
        f"Totals run from {min(totals):g} to {max(totals):g}. The CSVs {'are equal' if first == second else 'DIFFER'}."
    )
    return first != second


if __name__ == "__main__":
    sys.exit(main())
