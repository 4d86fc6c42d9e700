"""The table of estimates says what each gain came from."""

from bs4 import BeautifulSoup

import lab
from lab.views.estimates import bar_table


def causes(gpu, *strategies):
    estimates = {name: lab.estimate(name, gpu, n=2**22) for name in strategies}
    head, *rows = BeautifulSoup(bar_table(estimates), "html.parser").select("tr")
    column = [cell.text.strip() for cell in head.select("th")].index("Because of")
    return [row.select("td")[column].text.strip() for row in rows]


def test_a_cause_is_named_as_what_was_gained_or_lost_and_not_as_a_fault_of_its_row():
    first, gain, loss = causes("G80", "interleaved_strided", "tree", "interleaved_divergent")
    assert first == "" and gain.startswith("less time for bank conflicts") and loss.startswith("more time for")


def test_a_rung_that_gains_nothing_says_so():
    assert causes("RTX 4090", "unroll_last_warp", "unroll_all")[1].startswith("no gain: still bound by")
