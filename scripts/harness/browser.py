"""Headless browsers: Chromium by the DevTools protocol, Firefox by Marionette."""

import base64
import fcntl
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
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
    "--disable-ipc-flooding-protection",
]
PIPE_NUMBERS = (3, 4)  # Chromium reads the first and writes the second
# Each key's number in Chromium, and its character in WebDriver.
KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "Escape": (27, "\ue00c"),
    "End": (35, "\ue010"),
    "ArrowUp": (38, "\ue013"),
    "ArrowDown": (40, "\ue015"),
}
FIREFOX_PREFERENCES = {
    "marionette.port": 0,  # any that is free
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.navigation.navigationRateLimit.count": 0,  # a test selects faster than any user
    "dom.navigation.locationChangeRateLimit.count": 0,
}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


class Browser(ABC):
    """One tab. Clicks and keys go through the browser, as a user's do."""

    def __init__(self) -> None:
        self.errors: list[str] = []  # uncaught exceptions, and in Chromium the console's messages

    @abstractmethod
    def evaluate(self, script: str) -> Any:
        """The value of an expression, awaited."""

    @abstractmethod
    def click_at(self, x: int, y: int) -> None: ...

    @abstractmethod
    def insert(self, text: str) -> None: ...

    @abstractmethod
    def strike(self, key: str) -> None: ...

    def texts(self, selector: str) -> list[str]:
        elements = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"Array.from({elements}, (e) => e.textContent)"))

    def click(self, selector: str, text: str = "") -> None:
        """In the middle of the first element that matches and holds the text."""
        box = self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector)}))"
            f".filter((e) => e.textContent.includes({json.dumps(text)})).slice(0, 1)"
            ".map((e) => (e.closest('aside') && e.scrollIntoView({block: 'nearest'}), e))[0]"
            ".getBoundingClientRect().toJSON()"
        )
        self.click_at(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))
        self.evaluate(PAINTED)

    def type(self, selector: str, text: str) -> None:
        """In place of what the field holds."""
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.insert(text)
        self.evaluate(PAINTED)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.strike(key)
        self.evaluate(PAINTED)

    def go(self, steps: int) -> None:
        """Back or forward, to another fragment of this page."""
        changed = "addEventListener('hashchange', () => done(), {once: true})"
        self.evaluate(f"new Promise((done) => ({changed}, history.go({steps})))")
        self.evaluate(PAINTED)


class Chromium(Browser):
    def __init__(self, commands: int, replies: int) -> None:
        super().__init__()
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.count = 0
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

    def click_at(self, x: int, y: int) -> None:
        for action in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent", type=action, button="left", clickCount=1, x=x, y=y
            )

    def insert(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def strike(self, key: str) -> None:
        event = {"key": key, "windowsVirtualKeyCode": KEYS[key][0]}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self) -> bytes:
        self.evaluate(PAINTED)
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self.connection, self.replies = connection, connection.makefile("rb")
        self.count = 0
        self.receive()  # a greeting
        self.call("NewSession")
        self.call("SetTimeouts", script=TIMEOUT_SECONDS * 1000)
        self.resize(1440, 900)

    def receive(self) -> Any:
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self.replies.read(1)) != b":":
            if not byte:
                raise Failure("Firefox does not answer")
            length += byte
        return json.loads(self.replies.read(int(length)))

    def call(self, command: str, **params: object) -> Any:
        self.count += 1
        request = json.dumps([0, self.count, f"WebDriver:{command}", params]).encode()
        self.connection.sendall(b"%d:%s" % (len(request), request))
        _, _, error, result = self.receive()
        if error:
            raise Failure(f"{command} {params}: {error['message']}")
        return result

    def evaluate(self, script: str) -> Any:
        expression = script.rstrip().removesuffix(";")
        body = f"return (async () => [await ({expression}), window.uncaught?.splice(0)])()"
        value, errors = self.call("ExecuteScript", script=body, args=[])["value"]
        self.errors += errors or []
        return value

    def resize(self, width: int, height: int) -> None:
        more = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("SetWindowRect", width=width + more[0], height=height + more[1])

    def open(self, path: Path, fragment: str = "") -> None:
        """Returns once the page has loaded and been painted. Errors are noted from then on."""
        # A new query forces a load. To go by way of about:blank would start two processes.
        self.call("Navigate", url=f"{path.resolve().as_uri()}?{self.count}{fragment}")
        note = "addEventListener('error', (event) => window.uncaught.push(event.message))"
        self.evaluate(f"window.uncaught = [], {note}, {PAINTED}")

    def perform(self, device: str, actions: list[Any]) -> None:
        self.call("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    def click_at(self, x: int, y: int) -> None:
        click = [{"type": action, "button": 0} for action in ("pointerDown", "pointerUp")]
        self.perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *click])

    def insert(self, text: str) -> None:
        self.perform("key", [{"type": t, "value": c} for c in text for t in ("keyDown", "keyUp")])

    def strike(self, key: str) -> None:
        self.insert(KEYS[key][1])


def await_port(profile: Path, process: subprocess.Popen[bytes]) -> int:
    """The port on which this Firefox listens."""
    note, deadline = profile / "MarionetteActivePort", time.monotonic() + TIMEOUT_SECONDS
    while not (note.exists() and note.read_text()):
        if process.poll() is not None or time.monotonic() > deadline:
            raise Failure("Firefox does not start")
        time.sleep(0.05)
    return int(note.read_text())


@contextmanager
def start_firefox() -> Iterator[Firefox]:
    """Runs $FIREFOX, or else the firefox-esr on the path, with an empty profile."""
    program = shutil.which(os.environ.get("FIREFOX") or "firefox-esr")
    if not program:
        raise Unavailable("firefox-esr is not installed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = [f'user_pref("{k}", {json.dumps(v)});\n' for k, v in FIREFOX_PREFERENCES.items()]
        Path(profile, "user.js").write_text("".join(lines))
        with subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={**os.environ, "HOME": profile},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                address = ("127.0.0.1", await_port(Path(profile), process))
                with socket.create_connection(address, TIMEOUT_SECONDS) as connection:
                    yield Firefox(connection)
            finally:
                process.terminate()


@contextmanager
def start_browser() -> Iterator[Chromium]:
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
                yield Chromium(commands, replies)
            finally:
                process.terminate()
                os.close(commands)
                os.close(replies)
