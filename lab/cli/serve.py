"""`lab serve`: the dashboard, for oneself or for a class."""

from __future__ import annotations

import argparse
import contextlib
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab.cli import SUCCESS
from lab.errors import LabError

LOOPBACK = ("127.0.0.1", "localhost")
USUAL_PORT = 5006
_SPARE_PORTS = 100
_FORWARD = '<meta http-equiv="refresh" content="0; url={url}"><a href="{url}">Open Reduction Lab</a>'


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or the next free one if that is taken")
    parser.add_argument("--address", default=LOOPBACK[0], help="to listen on; 0.0.0.0 lets a class in")
    parser.add_argument(
        "--origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="a name under which visitors reach this server, as in their address bar; may be repeated",
    )
    parser.add_argument(
        "--native",
        action=argparse.BooleanOptionalAction,
        help="let every visitor run their own code on OpenCL, which on a CPU gives them your account; "
        "the default lets only your own browser, and only while no other machine can connect",
    )
    parser.add_argument("--socket", metavar="FILE", help="a Unix socket in place of a port, for a proxy with a login")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page")


def launcher() -> dict[str, Any]:
    """The entry in JupyterLab's launcher, which jupyter-server-proxy asks for.

    On a hub, every user could reach a port. A socket is open to its owner alone.
    """
    place = ["--no-browser", "--port", "{port}"] if sys.platform == "win32" else ["--socket", "{unix_socket}"]
    return {
        "command": [sys.executable, "-P", "-m", "lab", "serve", "--no-native", *place],
        "unix_socket": sys.platform != "win32",
        "timeout": 120,
        "launcher_entry": {"title": "Reduction Lab", "icon_path": str(Path(__file__).with_name("launcher.svg"))},
    }


def owners_token(arguments: argparse.Namespace) -> str:
    """The secret with which a browser may run native code. It is empty where all may, or none.

    Every account of the machine can reach loopback. A socket, or an origin, means that a proxy lets others in.
    """
    is_private = arguments.address in LOOPBACK and not arguments.origin and not arguments.socket
    return secrets.token_hex(24) if is_private and arguments.native is None else ""


@contextlib.contextmanager
def _opened_in_browser(url: str) -> Iterator[None]:
    """Other accounts can list a browser's arguments, so it gets a private file that leads on to the address."""
    has_snaps = (Path.home() / "snap").is_dir()  # Such a browser can read neither /tmp nor a hidden folder.
    with tempfile.TemporaryDirectory(prefix="reduction-lab-", dir=Path.home() if has_snaps else None) as folder:
        if "token=" in url:
            (page := Path(folder, "open.html")).touch(0o600)
            page.write_text(_FORWARD.format(url=url), "utf-8")
            url = page.as_uri()
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield


def origins(arguments: argparse.Namespace, port: int) -> list[str]:
    """A host without a port stands for this port, and for those of a proxy."""
    hosts = [origin.split("://")[-1].rstrip("/") for origin in arguments.origin]
    if arguments.address == "0.0.0.0" and not hosts:
        raise LabError("Say what the class will type into the address bar, as in --origin 192.168.1.20.")
    hosts += ["localhost", "127.0.0.1", arguments.address]
    ports = [(port, 80, 443)] * len(arguments.origin) + [(port,)] * 3
    return [host if ":" in host else f"{host}:{p}" for host, some in zip(hosts, ports, strict=True) for p in some]


def _free_port(address: str, wanted: int | None) -> int:
    """A browser keeps work for each port apart, so the choice is one that comes up again."""
    for port in range(USUAL_PORT, USUAL_PORT + _SPARE_PORTS) if wanted is None else (wanted,):
        with contextlib.suppress(OSError, OverflowError), socket.create_server((address, port)) as probe:
            return int(probe.getsockname()[1])
    raise LabError(f"Cannot listen on {address}, port {wanted or USUAL_PORT}. Choose another --port or --address.")


def run(arguments: argparse.Namespace) -> int:
    token, is_open_to_all = owners_token(arguments), bool(arguments.native)
    place: dict[str, Any]
    if arguments.socket:
        if arguments.port is not None or arguments.address != LOOPBACK[0] or arguments.origin:
            raise LabError("With --socket, the proxy decides who gets in. Leave out --port, --address and --origin.")
        place, where = {"unix_socket": arguments.socket, "websocket_origin": "*"}, arguments.socket
    else:
        port = _free_port(arguments.address, arguments.port)
        allowed = origins(arguments, port)
        place = {"port": port, "address": arguments.address, "websocket_origin": allowed}
        url = f"http://{'localhost' if arguments.address == '0.0.0.0' else arguments.address}:{port}/"
        if token:
            url += f"?token={token}"
        where = url + (f" and at http://{allowed[0]}/" if arguments.origin else "")

    import panel as pn

    from lab.dashboard.app.page import TITLE, new_page, warm_up
    from lab.dashboard.app.server import OwnSession

    def page() -> Any:
        return new_page(is_open_to_all, token)

    page()  # The first visitor does not wait for the imports.
    warm_up()
    pages: dict[str, Any] = {"/": page, "/lab": page}  # `panel serve lab` has it at /lab, so a link works on both.
    server: Any = pn.serve(pages, title=TITLE, show=False, start=False, verbose=False, transforms=[OwnSession], **place)
    server.start()
    print(f"Reduction Lab is at {where}")
    if arguments.port is None and place.get("port", USUAL_PORT) != USUAL_PORT:
        print(f"Port {USUAL_PORT} is taken. Work that your browser keeps for that port shows again once it is free.")
    if token:
        print("Keep that address to yourself: a browser that has opened it may run code natively, under your account.")
    else:
        print(f"Visitors' own code runs on {'OpenCL too' if is_open_to_all else 'the simulator only'}.")
    print("Ctrl+C stops.", flush=True)
    opened = contextlib.nullcontext() if arguments.no_browser or arguments.socket else _opened_in_browser(url)
    with contextlib.suppress(KeyboardInterrupt), opened:
        server.io_loop.start()
    return SUCCESS
