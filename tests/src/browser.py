"""Open a page in headless Firefox, and print what a script returns there as JSON."""

import argparse
import base64
import contextlib
import json
import subprocess
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any


def call(url: str, body: object = None, method: str | None = None) -> Any:  # noqa: ANN401
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["value"]


@contextlib.contextmanager
def open_session(
    firefox: Path,
    preferences: Mapping[str, object],
    environment: Mapping[str, str] | None = None,
    log: IO[str] | None = None,
) -> Iterator[str]:
    """Starts the browser, and gives the address of its WebDriver session."""
    options = {"args": ["-headless"], "prefs": {"network.dns.disabled": True, **preferences}}
    command = ["geckodriver", "--port=0", "--websocket-port=0", "--binary", str(firefox)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment, text=True) as driver:
        try:
            assert driver.stdout
            address = next(line.split()[-1] for line in driver.stdout if "Listening on" in line)
            sessions = f"http://{address}/session"
            started = call(sessions, {"capabilities": {"alwaysMatch": {"moz:firefoxOptions": options}}})
            session = f"{sessions}/{started['sessionId']}"
            try:
                yield session
            finally:
                call(session, method="DELETE")
        finally:
            driver.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("firefox", type=Path)
    parser.add_argument("page", type=Path)
    parser.add_argument("script")
    parser.add_argument("--screenshot", type=Path)
    arguments = parser.parse_args()
    with open_session(arguments.firefox, {}) as session:
        call(f"{session}/window/rect", {"width": 1200, "height": 700})
        call(f"{session}/url", {"url": arguments.page.resolve().as_uri()})
        print(json.dumps(call(f"{session}/execute/sync", {"script": arguments.script, "args": []})))
        if arguments.screenshot:
            arguments.screenshot.write_bytes(base64.b64decode(call(f"{session}/moz/screenshot/full")))


if __name__ == "__main__":
    main()
