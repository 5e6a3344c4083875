"""A newcomer's day, by the README, with each installation. It leaves pictures in `tmp_path`."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from e2e.files import FilesPage
from e2e.workbench import PHONE, Workbench, join
from tests.support.browsers import IPHONE
from tests.support.councils import YES, Council
from tests.support.crews import Repository, Run
from tests.support.hosting import Host, new_switchyard
from tests.support.newcomer import INSTALLED, Newcomer
from tests.support.real_agents import AGENTS, READY
from tests.support.waiting import PATIENCE_S, eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(15 * PATIENCE_S)]

VENVS = {"clone": "clone/.venv", "wheel": "wheel", "git": "git"}
TRUSTING = {"claude": "Yes, I trust", "codex": "Trust"}
PROJECT = {"README.md": "# Shop\n", "prices.py": "TAX = 0.2\n"}


@pytest.mark.parametrize("installation", VENVS)
def test_a_newcomers_day(installation, model, new_browser, tmp_path):
    with Newcomer(tmp_path, INSTALLED / VENVS[installation], model) as server:
        start = server.make_run if installation == "clone" else server.open
        day = Day(server, start(), model, new_browser, tmp_path / "pictures")
        day.launch_three_agents()
        day.answer_from_a_phone()
        day.share_with_a_guest()
        day.review_and_edit_a_diff()
        day.have_an_agent_start_another()
        day.claim_files_in_the_commons()
        day.run_and_land_a_crew()
        day.hold_a_council()
        day.host_through_a_switchyard()
        day.restart_the_server(start)


class Day:
    def __init__(self, server, address, model, new_browser, pictures):
        self.server, self.model, self.new_browser = server, model, new_browser
        self.pictures, self.sessions = pictures, {}
        self.repository = Repository(server, PROJECT, path=server.project)
        self.owner = Workbench(new_browser().new_page(), server)
        self.page, self.dialog = self.owner.page, self.owner.dialog
        self.page.goto(address)
        expect(self.page.get_by_role("heading", name="Nothing is running")).to_be_visible()
        self.picture("first page")

    def picture(self, name, page=None):
        number = len(list(self.pictures.glob("*")))
        (page or self.page).screenshot(path=self.pictures / f"{number:02} {name}.png")

    def visit(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name).first.click()
        expect(self.page.get_by_role("heading", name=name, exact=True).first).to_be_visible()

    def tell(self, agent, text):
        """By its reply bar."""
        self.owner.open(self.sessions[agent])
        reply = self.owner.terminal.element.get_by_role("textbox", name="Reply")
        reply.fill(text)
        reply.press("Enter")

    def choose(self, session, about, choice, page=None):
        self.server.question(session, about)
        choices = (page or self.page).get_by_role("group", name="Choices")
        choices.get_by_role("button", name=choice).first.click()

    def launch_three_agents(self):
        for agent, title in AGENTS.items():
            self.owner.go("/yard").press("Launch agent")
            self.dialog.get_by_role("radio", name=re.compile(rf"^\s*{title}\b")).check()
            self.dialog.get_by_label("Working directory").fill("~/project")
            self.picture(f"launch {agent}")
            self.owner.press("Launch")
            self.page.wait_for_url("**/sessions/*")
            session = self.sessions[agent] = self.page.url.rpartition("/")[2]
            if agent in TRUSTING:
                self.choose(session, "Trust this folder?", TRUSTING[agent])
            self.owner.terminal.shows(READY[title])
            self.tell(agent, f"hello {title}")
            self.owner.terminal.shows(f"ECHO: hello {title}")
            self.picture(agent)
        self.visit("Yard")
        for agent, title in AGENTS.items():
            self.owner.tile(self.sessions[agent]).shows(f"ECHO: hello {title}")
        self.picture("yard")

    def answer_from_a_phone(self):
        self.visit("Settings")
        self.owner.press("Pair a phone")
        code = self.dialog.get_by_label("Pairing code").input_value()
        self.picture("pairing")
        phone = Workbench(self.new_browser(user_agent=IPHONE, **PHONE).new_page(), self.server)
        phone.go("/")
        phone.page.get_by_label("Pairing code").fill(code)
        self.picture("phone signs in", phone.page)
        phone.press("Sign in")
        self.owner.press("Done")

        session = self.sessions["claude"]
        self.tell("claude", "RUN echo 'SHIPPING = 5' >> prices.py")
        self.server.question(session, "SHIPPING")
        self.picture("question")
        row = phone.page.locator(f"#row-{session}")
        expect(row.get_by_text("SHIPPING").first).to_be_visible()
        self.picture("phone asks", phone.page)
        row.get_by_role("button", name="Yes").first.tap()
        self.server.becomes(session, "done", "OUTPUT")
        row.get_by_role("link").first.tap()
        phone.terminal.shows("OUTPUT")
        self.picture("phone reads", phone.page)
        phone.page.close()

    def share_with_a_guest(self):
        self.owner.open(self.sessions["codex"])
        link = self.owner.share()
        self.guest = join(self.new_browser(), link).shows("ECHO: hello Codex")
        self.tell("codex", "we have company")
        self.guest.shows("ECHO: we have company")
        self.picture("guest", self.guest.page)

    def review_and_edit_a_diff(self):
        self.owner.open(self.sessions["claude"])
        files = FilesPage(self.page).show()
        files.section("Changes").get_by_role("button", name="prices.py").click()
        expect(files.editor.locator(".line-insert").first).to_be_visible()  # the lines have moved
        files.editor.locator(".modified .view-lines").get_by_text("SHIPPING").dblclick()
        files.press("Add to review")
        files.keyboard.type("Say in which currency.\n")
        self.picture("diff")
        files.press("Review 1")
        self.picture("review")
        files.press("Send 1 comment to the agent")
        self.owner.terminal.shows("ECHO: Say in which currency.")

        files.open("prices.py", shows="SHIPPING")
        files.keyboard.press("Control+End")
        files.keyboard.type("EURO = 1")
        files.keyboard.press("Control+s")
        saved = "TAX = 0.2\nSHIPPING = 5\nEURO = 1"
        eventually(lambda: (self.server.project / "prices.py").read_text() == saved, "the save")
        self.picture("editor")
        self.repository.commit({}, "Charge for shipping")

    def have_an_agent_start_another(self):
        lead = self.sessions["claude"]
        installed = subprocess.check_output(["conclave", "install"], env=self.server.env, text=True)
        assert installed.count("INSTALLED") == len(AGENTS)
        self.tell("claude", "RUN conclave spawn --harness codex --name helper 'a second opinion'")
        self.choose(lead, "conclave spawn", "Yes")
        self.server.shows(lead, "[conclave] DONE id=helper-")
        self.server.shows(lead, "ECHO: ECHO: a second opinion")
        self.picture("conclave")

    def claim_files_in_the_commons(self):
        claim = ("claim", "tax", "--reason", "new rates", "--session", "me")
        self.server.says("commons", *claim)
        self.tell("opencode", "WRITE tax/rates.txt reduced")
        eventually(lambda: "new rates" in json.dumps(self.model.requests), "the agent's warning")
        self.visit("Commons")
        self.page.get_by_role("main").get_by_role("link", name="project").first.click()
        expect(self.page.get_by_role("main")).to_contain_text("new rates")
        self.picture("commons")
        self.repository.commit({}, "Add the reduced rate")

    def run_and_land_a_crew(self):
        self.visit("Crews")
        self.picture("no crew")
        self.page.get_by_role("link", name="New crew").first.click()
        self.page.get_by_label("Crew name").fill("Cart")
        self.page.get_by_label("Goal").fill("a cart")
        self.page.get_by_label("Runs in").fill("~/project")
        member = self.page.locator(".member-row:not(.headings)").first
        member.get_by_label("Agent").select_option("codex")
        member.get_by_label("First prompt").fill("WRITE cart.txt $GOAL")
        self.picture("crew")
        self.owner.press("Save")
        self.owner.press("Launch run")
        self.page.wait_for_url("**/runs/*")
        Run(self.server, self.page.url.rpartition("/")[2]).done("lead")
        self.picture("run")
        self.owner.press("Land")
        self.dialog.get_by_label("Commit message").fill("Add a cart")
        self.owner.press("Commit all")
        expect(self.dialog).to_contain_text("It merges cleanly into main")
        self.picture("land")
        self.owner.press("Merge")
        self.owner.says("Landed as")
        assert (self.server.project / "cart.txt").read_text() == "a cart\n"
        for button in ("Close", "Stop", "Stop run"):
            self.owner.press(button)

    def hold_a_council(self):
        def rounds(name):
            return [f"echo '- [ ] {name}' > plan.md; {YES}", f"echo {name} > {name}.txt; {YES}"]

        scripts = Council(self.server, self.repository, **{name: rounds(name) for name in AGENTS})
        self.visit("Councils")
        self.owner.press("New council")
        task = f'Write a file each.\nRUN echo Done.; sh {scripts.folder}/$(basename "$PWD")'
        self.dialog.get_by_label("Task").fill(task)
        self.dialog.get_by_label("Project").fill("~/project")
        for seat, agent in enumerate(AGENTS):
            self.dialog.get_by_label("Name").nth(seat).fill(agent)
            self.dialog.get_by_label("Engine").nth(seat).select_option(agent)
        self.picture("new council")
        self.owner.press("Start council")
        expect(self.owner.button("opencode in round 1: YES")).to_be_visible()
        expect(self.page.locator("#council-header")).to_contain_text("consensus")
        self.picture("council")
        self.owner.press("Review")
        expect(self.dialog).to_contain_text("codex.txt")
        self.picture("council's work")
        self.owner.press("Accept")
        expect(self.page.locator("#council-header")).to_contain_text("accepted")
        assert [self.repository.git("show", f"main:{name}.txt") for name in AGENTS] == [*AGENTS]

    def host_through_a_switchyard(self):
        with new_switchyard(self.server.home.parent) as switchyard:
            switchyard.command = self.server.command
            flags = ["--switchyard", "--link", "control"]
            with Host(self.server, switchyard.start().url, "claude", flags=flags) as host:
                guest = join(self.new_browser(), host.link()).shows(READY["Claude Code"])
                guest.prompt("from far away")
                guest.shows("ECHO: from far away")
                eventually(lambda: "ECHO: from far away" in host.screen(), "the host's screen")
                self.picture("through a switchyard", guest.page)
                guest.page.close()

    def restart_the_server(self, start):
        pids = [self.server.session(session)["pid"] for session in self.sessions.values()]
        terminal = self.owner.open(self.sessions["codex"])
        assert "keep running" in self.server.shut_down()
        terminal.state("away"), self.guest.state("away")
        self.picture("away")
        start()
        terminal.state("live"), self.guest.state("live")
        assert [self.server.session(session)["pid"] for session in self.sessions.values()] == pids
        self.tell("codex", "still here")
        self.guest.shows("ECHO: still here")
        self.visit("Usage")
        self.picture("usage")
        assert self.server.run("doctor").returncode == 0
