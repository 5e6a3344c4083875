"""Behind nginx, at the root and under a path."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench, join
from tests.support.hosting import HOST_TOKEN
from tests.support.nginx import Nginx

pytestmark = pytest.mark.real

full = pytest.mark.full
TRUSTING = {"trustedProxies": ["127.0.0.1"]}
PAGES = ("yard", "roundhouse", "crews", "councils", "commons", "events", "usage", "settings")


@pytest.mark.fault(17)
@pytest.mark.parametrize(
    ("base", "strips", "told"),
    [
        ("/agents", True, "publicUrl"),
        pytest.param("/agents", False, "header", marks=full),
        pytest.param("/team/conductor", False, "publicUrl", marks=full),
        pytest.param("", False, "header", marks=full),
    ],
)
def test_nothing_breaks_under_a_proxys_sub_path(
    new_server, new_browser, tmp_path, base, strips, told
):
    with Nginx(tmp_path, base) as nginx:
        config = TRUSTING if told == "header" else {"publicUrl": nginx.url}
        nginx.lead_to(server := new_server(config=config).start(), strips=strips)
        owner = Workbench(new_browser().new_page(), server, nginx.url).sign_in()
        owner.launch("Shell")
        owner.terminal.prompt("echo pro''xied")
        link = owner.share()
        assert link.startswith(f"{nginx.url}/join/")
        join(new_browser(), link).shows("proxied")

        owner.page.get_by_role("link", name="Agents").first.click()
        expect(owner.page.get_by_role("heading", name="Agents", exact=True)).to_be_visible()
        assert owner.page.reload().ok
        assert owner.page.url == f"{nginx.url}/agents"
        assert [path for path in nginx.paths() if not path.startswith(f"{base}/")] == []


@full
@pytest.mark.fault(17)
def test_no_page_leads_out_of_the_base(new_server, new_browser, tmp_path):
    with Nginx(tmp_path, "/agents") as nginx:
        nginx.lead_to(server := new_server(config=TRUSTING | {"examples": True}).start())
        owner = Workbench(new_browser(service_workers="allow").new_page(), server, nginx.url)
        owner.sign_in()
        for page in (*PAGES, "agents", "crews/new", f"sessions/{server.shell()}"):
            assert owner.page.goto(f"{nginx.url}/{page}").ok
            addresses = owner.page.evaluate(
                """[...document.querySelectorAll("*")].flatMap((element) => [...element.attributes])
                    .filter(({name}) => /^(href|src|action|hx-(get|post|delete))$/.test(name))
                    .map(({value}) => value)"""
            )
            assert [a for a in addresses if a[:1] == "/" and not a.startswith("/agents/")] == []
        assert [path for path in nginx.paths() if not path.startswith("/agents/")] == []


@full
def test_a_switchyard_under_a_path(new_server, new_browser, hosts, tmp_path):
    with Nginx(tmp_path, "/yard") as nginx:
        config = TRUSTING | {"hostTokens": [HOST_TOKEN], "switchyard": {"enabled": True}}
        nginx.lead_to(server := new_server(config=config).start())
        host = hosts(server, nginx.url, "sh", "-c", "echo hosted; cat", flags=["--link", "view"])
        link = host.prints(r"http://\S+/join/\S+#[\w-]+")
        assert link.startswith(f"{nginx.url}/join/")
        join(new_browser(), link).shows("hosted")
