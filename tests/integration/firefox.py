"""Headless Firefox, driven through geckodriver. Playwright needs a build of its own."""

import json
import os
import re
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

#: WebDriver's codes for keys that type nothing.
TAB, BACKSPACE = "\ue004", "\ue003"

#: These keep Firefox from using the network for itself.
OFFLINE = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


class Firefox:
    def __init__(self, port, options):
        self._port = port
        capabilities = {"alwaysMatch": {"moz:firefoxOptions": options}}
        session = self._request("POST", "/session", {"capabilities": capabilities})
        self._session = f"/session/{session['sessionId']}"

    def open(self, url, width):
        self._command("window/rect", width=width, height=800)
        self._command("url", url=url)

    def evaluate(self, expression, *arguments):
        """An element in the result can be given to `click`, or back to this as an argument."""
        return self._command("execute/sync", script=f"return ({expression})", args=arguments)

    def find(self, selector):
        return self._command("elements", using="css selector", value=selector)

    def click(self, element):
        (reference,) = element.values()
        self._command(f"element/{reference}/click")

    def press(self, keys):
        strokes = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self._command("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def close(self):
        self._request("DELETE", self._session, {})

    def _command(self, name, **parameters):
        return self._request("POST", f"{self._session}/{name}", parameters)

    def _request(self, method, path, body):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=120)) as connection:
            connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value


@contextmanager
def driving(binary, geckodriver, folder):
    """Firefox's profile and the driver's log go in `folder`."""
    log = folder / "geckodriver.log"
    command = [geckodriver, "--host=127.0.0.1", "--port=0"]
    options = _options(binary, folder / "profile")
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": folder,
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
        # Without this, a released Firefox ignores `services.settings.server`.
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
    }
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=variables, stdout=output, stderr=output) as driver,
    ):
        try:
            with closing(Firefox(_port_of(driver, log), options)) as firefox:
                yield firefox
        finally:
            driver.terminate()


def _options(binary, profile):
    # Firefox's own style sheet keeps a window at least 500 pixels wide, which no phone is.
    (profile / "chrome").mkdir(parents=True)
    (profile / "chrome/userChrome.css").write_text("* { min-width: 0 !important }")
    return {
        "binary": binary,
        "args": ["-headless", "-profile", str(profile)],
        "prefs": OFFLINE | {"toolkit.legacyUserProfileCustomizations.stylesheets": True},
    }


def _port_of(driver, log):
    deadline = time.monotonic() + 60
    while driver.poll() is None and time.monotonic() < deadline:
        listening = re.search(r"Listening on 127\.0\.0\.1:(\d+)\n", log.read_text())
        if listening:
            return int(listening[1])
        time.sleep(0.05)
    raise AssertionError(f"geckodriver did not start:\n{log.read_text()}")
