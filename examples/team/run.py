"""Start a team's gateway, with its identity provider and two upstreams, all on loopback."""

import argparse
import os
import secrets
import shutil
import socket
import sys
import tempfile
import threading
from pathlib import Path

import services
import uvicorn
from login import GROUPS, Login
from starlette.types import ASGIApp

from fanlight.gateway.cli import main as fanlight

TOUR = """
The settings and the audit log are in {folder}. Edits there take effect at once.
In another terminal, set:

{tokens}
  export GATEWAY={url}

Then follow README.md, or give an MCP client {url}/mcp/signed-in
"""


def listen(port: int = 0) -> tuple[socket.socket, str]:
    listener = socket.create_server(("127.0.0.1", port))
    return listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_args().port
    (at_login, issuer), (at_tracker, tracker), (at_payments, payments) = (listen() for _ in "123")
    login, url = Login(issuer, seconds=8 * 3600), f"http://127.0.0.1:{port}"
    serve(login.app, at_login)
    serve(services.tracker(tracker, issuer, login.claims_of), at_tracker)
    serve(services.payments(payments, login.claims_of), at_payments)
    os.environ.update(
        TRACKER_URL=tracker, payments_URL=payments, FANLIGHT_SECRET=secrets.token_hex()
    )
    with tempfile.TemporaryDirectory(prefix="fanlight-team-") as folder:
        for name in ("fanlight.toml", "upstreams.json"):
            shutil.copy(Path(__file__).with_name(name), folder)
        os.chdir(folder)
        tokens = "\n".join(f"  export {user.upper()}={login.issue(user, url)}" for user in GROUPS)
        print(TOUR.format(folder=folder, tokens=tokens, url=url), flush=True)
        return fanlight(["serve", f"--port={port}", f"--oauth-issuer={issuer}", "--state-dir=."])


if __name__ == "__main__":
    sys.exit(main())
