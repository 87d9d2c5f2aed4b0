"""Headless Chromium, driven over a pair of pipes by the DevTools protocol."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.process import TIMEOUT_SECONDS, Failure, Unavailable

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PIPE_NUMBERS = (3, 4)  # Chromium reads the first and writes the second
KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowDown": 40}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


class Browser:
    """One tab. Clicks and keys go through the browser, as a user's do."""

    def __init__(self, commands: int, replies: int) -> None:
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.count = 0
        self.errors: list[str] = []  # uncaught exceptions, and what the console was told
        self.requests: list[str] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1440, 900)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], TIMEOUT_SECONDS)[0]
            chunk = os.read(self.replies, 1 << 20) if ready else b""
            if not chunk:
                raise Failure("Chromium does not answer")
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(json.dumps(message["params"]))
        elif message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        return message

    def call(self, method: str, **params: object) -> Any:
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        if "error" in reply:
            raise Failure(f"{method}: {reply['error']}")
        return reply["result"]

    def evaluate(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            raise Failure(f"{script}\n{reply['result'].get('description')}")
        return reply["result"].get("value")

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme: str) -> None:
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def open(self, path: Path, fragment: str = "") -> None:
        """Returns once the page has loaded and been painted."""
        loaded = "document.readyState === 'complete' || new Promise((done) => (onload = done))"
        self.call("Page.navigate", url="about:blank")
        self.call("Page.navigate", url=path.resolve().as_uri() + fragment)
        self.evaluate(loaded)
        self.evaluate(PAINTED)

    def texts(self, selector: str) -> list[str]:
        elements = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"Array.from({elements}, (e) => e.textContent)"))

    def click(self, selector: str, text: str = "") -> None:
        """In the middle of the first element that matches and holds the text."""
        box = self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector)}))"
            f".find((e) => e.textContent.includes({json.dumps(text)}))"
            ".getBoundingClientRect().toJSON()"
        )
        where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **where)
        self.evaluate(PAINTED)

    def type(self, selector: str, text: str) -> None:
        """In place of what the field holds."""
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)
        self.evaluate(PAINTED)

    def press(self, key: str) -> None:
        for action in ("keyDown", "keyUp"):
            code = KEY_CODES[key]
            self.call("Input.dispatchKeyEvent", type=action, key=key, windowsVirtualKeyCode=code)
        self.evaluate(PAINTED)

    def screenshot(self) -> bytes:
        self.evaluate(PAINTED)
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def start_browser() -> Iterator[Browser]:
    """Runs $CHROMIUM, or else the chromium on the path, with an empty profile."""
    program = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if not program:
        raise Unavailable("chromium is not installed")
    (its_input, commands), (replies, its_output) = os.pipe(), os.pipe()

    def connect() -> None:
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
        for end, number in zip(ends, PIPE_NUMBERS, strict=True):
            os.dup2(end, number)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # As root, Chromium does not start with its sandbox.
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        with subprocess.Popen(
            [program, *flags],
            close_fds=False,
            preexec_fn=connect,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            os.close(its_input)
            os.close(its_output)
            try:
                yield Browser(commands, replies)
            finally:
                process.terminate()
                os.close(commands)
                os.close(replies)
