"""The stand-alone page in a stock Firefox. Playwright cannot drive one, so this speaks BiDi."""

import itertools
import json
import subprocess
import time
from contextlib import closing
from xml.etree import ElementTree

import pytest
import websocket

import expressivity
from tests.expressivity.explorer.browsing import PATIENCE

pytestmark = pytest.mark.slow

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
}
RIGHT = "\ue014"  # the arrow key


class Tab:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv()))["type"] == "event":
            self.errors += [reply["params"]["text"]] * (reply["params"]["level"] == "error")
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.context, viewport=size)
        self.call(
            "browsingContext.navigate", context=self.context, url=path.as_uri(), wait="complete"
        )

    def value(self, script):
        expression = f"(async () => JSON.stringify(await ({script})))()"
        target = {"context": self.context}
        reply = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"].get("value", "null"))

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def box(self, selector):
        return self.value(f"document.querySelector({selector!r}).getBoundingClientRect()")

    def middle(self, selector):
        box = self.box(selector)
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def press(self, key):
        self._act("key", [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")])

    def point(self, place):
        self._act("pointer", [{"type": "pointerMove", "x": place[0], "y": place[1]}])

    def drag(self, start, end):
        self.point(start)
        self._act("pointer", [{"type": "pointerDown", "button": 0}])
        self.point(end)
        self._act("pointer", [{"type": "pointerUp", "button": 0}])

    def _act(self, kind, actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self.call("input.performActions", context=self.context, actions=sources)


@pytest.fixture(scope="module")
def tab(firefox, tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    settings = (f"user_pref({json.dumps([*entry])[1:-1]});\n" for entry in OFFLINE.items())
    (profile / "user.js").write_text("".join(settings))
    options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
    process = subprocess.Popen([firefox, *options], stderr=subprocess.DEVNULL)
    try:
        server, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + PATIENCE
        while not (server.exists() and server.stat().st_size):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        address = f"ws://127.0.0.1:{json.loads(server.read_text())['ws_port']}/session"
        with closing(
            websocket.create_connection(address, PATIENCE, suppress_origin=True)
        ) as socket:
            yield Tab(socket)
    finally:
        process.terminate()
        process.wait(PATIENCE)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "drugs.html"
    expressivity.explore("CC(=O)Oc1ccccc1C(=O)O", "CC(=O)Nc1ccc(O)cc1").save(path)
    return path


def test_the_page_steps_explains_drags_and_saves(tab, page):
    tab.open(page, 1280, 900)
    assert tab.texts(".xp-node .xp-inside").count("OH") == 2
    tab.press(RIGHT)
    assert tab.texts(".xp-verdict b") == ["1-wl, round 1"]
    x, y = tab.middle('[data-key="1:3"] .xp-ring')
    tab.point((x, y))
    assert tab.texts(".xp-tree .xp-inside") == ["C", "C", "NH"]
    tab.drag((x, y), (x - 20, y + 30))
    assert tab.middle('[data-key="1:3"] .xp-ring') == pytest.approx((x - 20, y + 30), abs=1)
    tab.point(tab.middle(".xp-title"))
    tab.drag(*[tab.middle('[data-test="2-fwl"]')] * 2)
    assert tab.texts(".xp-verdict b") == ["2-fwl, round 1"]
    tab.point(tab.middle('[data-key="1:3"] .xp-ring'))
    assert "node v shows the colour of (3, v)" in tab.texts(".xp-graph header span")
    # The file is caught on its way to the download.
    picture = tab.value(
        """new Promise((resolve) => {
            HTMLAnchorElement.prototype.click = () => {};
            URL.createObjectURL = (blob) => resolve(blob.text());
            document.querySelector(".xp-top button").click();
        })"""
    )
    text = "".join(ElementTree.fromstring(picture).itertext())
    assert "2-fwl, round 1" in text and "Point at" not in text
    assert tab.errors == []


def test_in_a_narrow_window_the_card_is_in_view(tab, page):
    tab.open(page, 480, 720)
    tab.press(RIGHT)
    tab.point(tab.middle('[data-key="0:3"] .xp-ring'))
    card = tab.box(".xp-card.xp-pointed")
    assert 0 <= card["top"] < card["bottom"] <= 720
    assert tab.errors == []
