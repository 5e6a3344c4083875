"""The installable app: its service worker, pushes and the page for a server that is away."""

import json
import struct
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, Workbench
from tests.support import chromium
from tests.support.browsers import IPHONE, Browser
from tests.support.councils import YES, Council
from tests.support.crews import Repository, report
from tests.support.push import PRIVATE_PUSH
from tests.support.waiting import eventually

WITH_WORKER = {"service_workers": "allow", "permissions": ["notifications"]}

# The one call that would reach the browser maker's push service.
SUBSCRIBE = """
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    window.serverKey = applicationServerKey;
    return { toJSON: () => (%s) };
  };
"""
SHOWN = "async () => (await registration.getNotifications()).map((n) => `${n.title} | ${n.body}`)"
TAP = """async () => {
  const [notification] = await registration.getNotifications();
  dispatchEvent(new NotificationEvent("notificationclick", { notification }));
}"""


@pytest.fixture(scope="module")
def browser(browser_type):
    """The headless shell shows no notifications."""
    program = chromium.on_path(chromium.NAMES) or browser_type.executable_path
    whole = browser_type.launch(executable_path=program, args=chromium.FLAGS)
    yield whole
    whole.close()


class Device:
    """A browser's end of a subscription: what its push service got goes to the real worker."""

    def __init__(self, owner, mailbox):
        self.owner, self.mailbox, context = owner, mailbox, owner.page.context
        context.add_init_script(SUBSCRIBE % json.dumps(mailbox.subscription))
        self._devtools, self._registrations = context.new_cdp_session(owner.page), []
        self._devtools.on(
            "ServiceWorker.workerRegistrationUpdated",
            lambda news: self._registrations.extend(news["registrations"]),
        )
        self._devtools.send("ServiceWorker.enable")

    def turn_on(self):
        page = self.owner.go("/settings").page
        page.get_by_role("main").get_by_role("switch", name="Push").check()
        expect(page.locator("#browsers")).to_contain_text("push on")
        self.mailbox.server_key = page.evaluate("serverKey")
        self.worker = page.context.service_workers[0]
        return self

    def receive(self):
        message = self.mailbox.take()
        registration = {"registrationId": self._registrations[-1]["registrationId"]}
        delivery = {"origin": self.owner.server.url, "data": json.dumps(message)}
        self._devtools.send("ServiceWorker.deliverPushMessage", registration | delivery)
        return message

    def shows(self, *notifications):
        eventually(lambda: self.worker.evaluate(SHOWN) == [*notifications], notifications)

    def tap(self):
        self.worker.evaluate(TAP)


@pytest.mark.full
def test_a_push_is_shown_once_and_a_tap_leads_to_its_session(new_server, sign_in, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    session, other = server.sh("sleep 99", name="api"), server.sh("sleep 99", name="docs")
    owner = sign_in(server, **WITH_WORKER)
    page, device = owner.page, Device(owner, push_service.mailbox()).turn_on()
    owner.press("Send a test")
    device.receive()
    device.shows("Conductor | Push works on this device.")
    device.tap()

    server.notify(session, "--state", "done", "--message", "Tests pass")
    expect(page.locator(f"#row-{session} event-badge").first).to_have_text("done")
    device.shows()  # the tab has heard, and leaves it to the push
    device.receive()
    device.shows("api: done | Tests pass")
    server.notify(session, "--state", "needs_input", "--message", "Merge it?")
    device.receive()
    device.shows("api: needs input | Merge it?")
    page.evaluate("window.sameShell = true")
    device.tap()
    page.wait_for_url(f"**/sessions/{session}")
    owner.terminal.state("live")
    assert page.evaluate("sameShell")

    server.notify(session, "--state", "done", "--message", "In plain sight")
    assert device.receive()["withdrawn"]  # the question, and no news in its place
    server.notify(other, "--state", "done", "--message", "Out of sight")
    assert device.receive()["message"] == "Out of sight"
    device.shows("docs: done | Out of sight")
    page.locator(f"#row-{other} a").first.click()
    device.shows()

    with page.expect_response(
        lambda answer: '"done"' not in (answer.request.post_data or '"done"')
    ):
        owner.go("/events?tab=routing").page.get_by_label("Done: Notification").uncheck()
    page.goto("about:blank")
    server.notify(session, "--state", "working")
    server.notify(session, "--state", "done", "--message", "Not routed")
    server.notify(other, "--state", "needs_input", "--message", "Closed?")
    assert device.receive()["message"] == "Closed?"
    device.shows("docs: needs input | Closed?")
    # Only a person's tap may open a window, so this notes where it would have been.
    device.worker.evaluate("() => { clients.openWindow = (url) => { self.opened = url; }; }")
    device.tap()
    assert eventually(lambda: device.worker.evaluate("self.opened")).endswith(f"/sessions/{other}")


@pytest.mark.full
def test_a_question_that_is_answered_elsewhere_leaves_the_device(new_server, sign_in, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    session, owner = server.sh("sleep 999", name="api"), sign_in(server, **WITH_WORKER)
    device = Device(owner, push_service.mailbox()).turn_on()
    for tab_is_open in (True, False):
        report(server, session, state="needs_input", message="Merge it?")
        device.receive()
        device.shows("api: needs input | Merge it?")
        if not tab_is_open:
            owner.page.goto("about:blank")
        report(server, session, state="working")
        if tab_is_open:
            device.shows()
        assert device.receive()["withdrawn"]
        device.shows()


@pytest.mark.full
def test_a_tab_notifies_while_push_fails_and_the_phone_is_told_of_a_desk_left_alone(
    new_server, sign_in, push_service
):
    server = new_server(config=PRIVATE_PUSH).start()
    session, owner = server.sh("sleep 99", name="api"), sign_in(server, **WITH_WORKER)
    device = Device(owner, push_service.mailbox()).turn_on()
    device.mailbox.statuses += [403, 403]
    owner.press("Send a test")
    expect(owner.page.get_by_role("main").get_by_role("alert")).to_contain_text("answered 403")
    expect(owner.page.locator("#browsers")).to_contain_text("push failing")
    server.notify(session, "--state", "done", "--message", "By the tab")
    device.shows("api: done | By the tab")
    eventually(lambda: device.mailbox.requests.qsize() == 2)

    phone = Browser(server).sign_in().subscribe(push_service.mailbox())
    owner.open(session)
    owner.mouse.click(700, 400)
    server.notify(session, "--state", "needs_input", "--message", "Anyone?")
    assert phone.take()["message"] == "Anyone?"
    assert device.mailbox.requests.qsize() == 2

    owner.go("/settings").page.get_by_role("main").get_by_role("switch", name="Push").uncheck()
    expect(owner.page.locator("#browsers li").first).not_to_contain_text("push")


@pytest.mark.parametrize("base", ["", pytest.param("/agents", marks=pytest.mark.full)])
@pytest.mark.full
def test_the_app_installs_and_waits_for_its_server(new_server, new_browser, base):
    server = new_server(config={"basePath": base} if base else None)
    url, asked = server.start().url + base, []
    context = new_browser(**WITH_WORKER)
    context.on("request", lambda request: asked.append(request.url))
    owner = Workbench(page := context.new_page(), server, url).sign_in()
    assert page.evaluate("navigator.serviceWorker.ready.then(({ scope }) => scope)") == f"{url}/"

    devtools = context.new_cdp_session(page)
    obstacles = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in obstacles} <= {"in-incognito"}
    manifest = json.loads(devtools.send("Page.getAppManifest")["data"])
    assert manifest["scope"] == manifest["start_url"] == f"{base}/"
    for icon in manifest["icons"]:
        picture = server.api.get(icon["src"]).content
        assert "{}x{}".format(*struct.unpack(">II", picture[16:24])) == icon["sizes"]

    server.stop()
    owner.go("/settings")
    expect(page.get_by_role("heading")).to_have_text("Conductor cannot be reached")
    server.start()
    expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    assert page.evaluate("caches.keys()") == []
    assert [address for address in asked if not address.startswith(f"{url}/")] == []


@pytest.mark.full
def test_the_worker_leaves_when_another_program_takes_the_port(new_server, sign_in, tmp_path):
    server = new_server().start()
    page = sign_in(server, **WITH_WORKER).go("/yard").page
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    server.stop()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", server.port), handler) as other:
        Thread(target=other.serve_forever, args=(0.02,)).start()
        try:
            page.goto(server.url)
            eventually(lambda: page.evaluate("navigator.serviceWorker.getRegistrations()") == [])
        finally:
            other.shutdown()


@pytest.mark.full
def test_an_iphone_is_told_to_add_the_app_first(server, sign_in):
    phone = sign_in(server, user_agent=IPHONE, **PHONE)
    as_in_safari = "{ standalone: { value: false }, maxTouchPoints: { value: 5 } }"
    phone.page.add_init_script(f"Object.defineProperties(navigator, {as_in_safari})")
    main = phone.go("/settings").page.get_by_role("main")
    expect(main.get_by_text("Add it to the Home Screen first")).to_be_visible()
    expect(main.get_by_text("Press Share, then Add to Home Screen")).to_be_visible()
    expect(main.get_by_role("switch", name="Push")).to_be_disabled()


@pytest.mark.full
def test_a_tap_on_a_councils_end_leads_to_its_page(new_server, sign_in, push_service):
    server = new_server(config=PRIVATE_PUSH).start()
    owner = sign_in(server, **WITH_WORKER)
    device = Device(owner, push_service.mailbox()).turn_on()
    council = Council(server, Repository(server), {"maxRounds": 1}, a=[YES]).start()
    device.receive()
    device.shows("Do the work: council ended | The council has reached consensus.")
    device.tap()
    owner.page.wait_for_url(f"**/councils/{council.id}")
    device.shows()
