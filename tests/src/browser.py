"""Open a page in headless Firefox, and print what a script returns there as JSON."""

import argparse
import base64
import json
import subprocess
import urllib.request
from pathlib import Path
from typing import Any

OPTIONS = {"args": ["-headless"], "prefs": {"network.dns.disabled": True}}


def call(url: str, body: object = None, method: str | None = None) -> Any:  # noqa: ANN401
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("firefox", type=Path)
    parser.add_argument("page", type=Path)
    parser.add_argument("script")
    parser.add_argument("--screenshot", type=Path)
    arguments = parser.parse_args()
    command = ["geckodriver", "--port=0", "--websocket-port=0", "--binary", arguments.firefox]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        try:
            assert driver.stdout
            address = next(line.split()[-1] for line in driver.stdout if "Listening on" in line)
            sessions = f"http://{address}/session"
            started = call(sessions, {"capabilities": {"alwaysMatch": {"moz:firefoxOptions": OPTIONS}}})
            session = f"{sessions}/{started['sessionId']}"
            try:
                call(f"{session}/window/rect", {"width": 1200, "height": 700})
                call(f"{session}/url", {"url": arguments.page.resolve().as_uri()})
                print(json.dumps(call(f"{session}/execute/sync", {"script": arguments.script, "args": []})))
                if arguments.screenshot:
                    arguments.screenshot.write_bytes(base64.b64decode(call(f"{session}/moz/screenshot/full")))
            finally:
                call(session, method="DELETE")
        finally:
            driver.kill()


if __name__ == "__main__":
    main()
