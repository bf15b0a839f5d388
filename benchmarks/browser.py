"""Drives headless Chromium over a pipe, with no network. The page's tests use it too."""
import base64
import json
import os
import select
import signal
import subprocess
from pathlib import Path
from typing import Any

PATIENCE = 120
OPTIONS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
           "--disable-background-networking", "--disable-component-update", "--disable-extensions", "--disable-sync",
           "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-smooth-scrolling"]
READY = """new Promise(function wait(done) {
    document.body?.dataset.ready ? done(+document.body.dataset.ready) : setTimeout(wait, 10, done); })"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
SHIFT = 8
# The browser's own handling of a key goes by these, and not by its name.
KEY_CODES: dict[str, dict[str, object]] = {"Enter": {"text": "\r", "windowsVirtualKeyCode": 13},
                                           "Tab": {"windowsVirtualKeyCode": 9}}


class BrowserFailed(Exception):
    pass


class Browser:
    """`problems` and `requests` are those of the page that was opened last."""

    def __init__(self, folder: Path) -> None:
        # Chromium refuses to start its sandbox as root.
        options = [*OPTIONS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        self.process = subprocess.Popen(["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh",
                                         *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, bufsize=0, start_new_session=True)
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        self.has_loaded = False
        self.problems: list[Any] = []
        self.requests: list[str] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 1000)

    def close(self) -> None:
        with self.process:
            os.killpg(self.process.pid, signal.SIGKILL)

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            is_ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            if not is_ready or not (more := self.process.stdout.read(1 << 20)):
                raise BrowserFailed("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self.has_loaded |= event == "Page.loadEventFired"
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(message["params"])
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin
        self.calls += 1
        self.process.stdin.write(
            json.dumps({"id": self.calls, "method": method, "params": parameters} | self.session).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message or "exceptionDetails" in message["result"]:
            raise BrowserFailed(f"{method} {parameters}: {message}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script, awaitPromise=True,
                         returnByValue=True)["result"].get("value")

    def open(self, page: Path) -> float:
        """Returns the seconds from the request until every view is painted."""
        self.problems, self.requests, self.has_loaded = [], [], False
        if error := self.call("Page.navigate", url=page.resolve().as_uri()).get("errorText"):
            raise BrowserFailed(f"{page}: {error}")
        while not self.has_loaded:
            self.receive()
        if self.problems:
            raise BrowserFailed(f"{page}: {self.problems}")
        return float(self.evaluate(READY)) / 1000

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def set_theme(self, theme: str) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        self.evaluate(TWO_FRAMES)

    def mouse(self, action: str, place: list[float], modifiers: int = 0) -> None:
        """`action` is Moved, Pressed or Released."""
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=place[0], y=place[1], modifiers=modifiers,
                  button="left", clickCount=1)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **KEY_CODES.get(key, {}))

    def screenshot(self) -> bytes:
        self.evaluate(TWO_FRAMES)
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
