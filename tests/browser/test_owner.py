"""Only whoever started `lab serve` runs native code through it, and they just open the page."""

import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.sync_api import expect

from tests.browser.driving import eventually, headline, open_tab, press, serving, settled
from tests.browser.test_trust import DOUBLED, answer_of_device, run

RAN_NATIVELY = re.compile("182.*Result: wrong")
BROWSER = "import json, sys; open(sys.argv[1], 'w').write(json.dumps(sys.argv[2:]))"
"""Notes its arguments, which every account could list."""


def runs_an_edit(page):
    open_tab(page, "Edit")
    run(page, DOUBLED)
    expect(headline(page)).to_contain_text("182")
    return answer_of_device(page)


def test_the_browser_that_it_opens_has_the_right_and_no_link_or_other_browser_has(visit, opencl, tmp_path):
    (tmp_path / "browser.py").write_text(BROWSER)
    noted = tmp_path / "arguments.json"
    with serving(("lab", "serve"), BROWSER=f"{sys.executable} {tmp_path / 'browser.py'} {noted} %s") as server:
        eventually(lambda: noted.exists() and noted.read_text())
        [opened], token = json.loads(noted.read_text()), server.printed_address().partition("token=")[2]
        file = Path(url2pathname(urlsplit(opened).path))
        assert len(token) >= 32 and token not in opened
        assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0

        stranger = visit("token=guess", url=server.url)
        expect(runs_an_edit(stranger)).to_contain_text("open the address that `lab serve` printed")

        owner = visit(url=server.url)
        owner.goto(opened)
        settled(owner)
        expect(runs_an_edit(owner)).to_contain_text(RAN_NATIVELY)
        expect(owner).to_have_url(re.compile("code="))
        open_tab(owner, "Share")
        expect(link := owner.locator(".lab-link input")).to_have_value(re.compile("code="))
        assert token not in owner.url + link.input_value() and owner.context.cookies() == []

        heard = []
        stranger.on("websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(str(frame))))
        stranger.goto(link.input_value())
        expect(stranger.locator(".ace_content")).to_contain_text("2 * scratch")
        press(stranger, "Run")
        expect(answer_of_device(stranger)).to_contain_text("simulator only")
        assert heard and token not in stranger.content() + "".join(heard)

        # The right lasts, but code that came with a link waits for Run.
        owner.goto(f"{link.input_value()}&token=old")
        settled(owner)
        owner.reload()
        expect(headline(owner)).to_contain_text("182")
        expect(answer_of_device(owner)).to_contain_text("came with a link")
        expect(owner.locator(".ace_content")).to_contain_text("2 * scratch")
        press(owner, "Run")
        expect(answer_of_device(owner)).to_contain_text(RAN_NATIVELY)

        # Two browsers that follow the same link never share a session.
        stranger.goto(f"{server.url}?bokeh-session-id=shared&strategy=naive")
        settled(stranger, "naive")
        owner.goto(f"{server.url}?bokeh-session-id=shared&strategy=atomic")
        settled(owner, "atomic")
        owner.close()
        stranger.close()
        assert server.tracebacks() == []
