"""The real Neovim behind a viewer's connection: the system's, and in long runs a current one."""

import os
import random
import shutil
import signal

import psutil
import pytest

from conductor.session.files.holds import KEEP_SAVED_S, MAX_NEOVIMS
from tests.support.files import Files
from tests.support.neovim import CURRENT, Neovim, neovims
from tests.support.server import alive
from tests.support.waiting import PATIENCE_S, eventually

TEXT = "one two\nthree\nfour one\n"


@pytest.fixture(params=["system", pytest.param("current", marks=pytest.mark.full)])
def env(request):
    if request.param == "system":
        return {}
    assert (CURRENT / "nvim").exists()
    return {"PATH": f"{CURRENT}:/usr/bin:/bin"}


@pytest.fixture
def server(server, env, new_server):
    server = new_server(env=env).start() if env else server
    yield server
    shutil.rmtree(server.home / ".config/nvim", ignore_errors=True)


@pytest.fixture
def file(folder):
    (folder / "a.txt").write_text(TEXT)
    return folder / "a.txt"


@pytest.fixture
def session(server, folder):
    return server.sh("exec cat", cwd=str(folder))


@pytest.fixture
def files(server, session, file):
    return Files(server.view(session, name="Ada"))


@pytest.fixture
def vim(files):
    return Neovim(files, "a.txt").ready()


def configure(server, lua):
    (server.home / ".config/nvim").mkdir(parents=True, exist_ok=True)
    (server.home / ".config/nvim/init.lua").write_text(lua)


def swap_files(server, file):
    return list(server.home.glob(f".local/*/nvim/swap/*{file.parent.name}%{file.name}.sw?"))


def test_a_file_is_edited_written_and_quit_with_the_users_config(server, session, files, file):
    configure(server, 'vim.keymap.set("n", "Q", "Iconfigured <Esc>")')
    file.write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    assert files.ask("neovim")["unavailable"] == ""
    vim = Neovim(files, "a.txt").ready()
    assert (vim.text, vim.view["unsaved"]) == (TEXT, False)
    [process] = neovims(server.process.pid)
    assert process.environ()["HOME"] == str(server.home)
    assert [name for name in process.environ() if "CONDUCTOR" in name] == []

    vim.do("Q", "A é😀<lt>")
    assert (vim.lines[0], vim.view["mode"]) == ("configured one two é😀<", "i")
    assert (vim.view["cursor"], vim.view["unsaved"]) == ([1, 24, 24], True)
    vim.do("<Esc>:nopé")
    assert vim.view["commandLine"] == {"prompt": ":", "text": "nopé", "column": 5}
    vim.do("<CR>").until(lambda: "E492" in vim.said and not vim.view["commandLine"])
    assert vim.view["messages"][0]["error"]
    assert vim.do("l").said == ""

    vim.do(":w<CR>")
    assert file.read_bytes() == b"\xef\xbb\xbf" + vim.text.replace("\n", "\r\n").encode()
    assert (vim.writes, vim.view["unsaved"]) == (1, False)
    [event] = eventually(lambda: server.entries(session, "file"))
    assert event.items() >= {"path": "a.txt", "op": "write", "tool": "Neovim", "by": "Ada"}.items()

    vim.send("dd:confirm q<CR>")
    text, keys = vim.question()
    assert (text.startswith("Save changes to"), list(keys)) == (True, ["Yes", "No", "Cancel"])
    vim.do(keys["Cancel"]).until(lambda: not vim.view["question"])
    vim.send(":%s/o/0/gc<CR>")
    assert vim.question()[0] == "replace with 0?"
    vim.send(vim.question()[1]["Yes"]).until(lambda: vim.view["cursor"] == [2, 6, 7])
    assert vim.send("q:wq<CR>").end() == ""
    assert file.read_bytes() == b"\xef\xbb\xbfthree\r\nf0ur one\r\n"
    assert not alive(process.pid)


def test_places_are_counted_as_a_browser_does(files, file):
    file.write_text("a😀é\u0301b\n\tx\n0123456789\n" + "line\n" * 97)
    vim = Neovim(files, "a.txt").ready()
    assert vim.do("l").view["cursor"] == [1, 2, 4]
    assert vim.do("vl").view["selection"] == [[1, 2, 1, 6]]
    assert vim.do("Vj").view["selection"] == [[1, 1, 2, 3]]
    assert vim.do("<Esc>3G0l<C-v>lkk").view["selection"] == [[1, 2, 1, 4], [3, 2, 3, 4]]
    assert vim.do("$").view["selection"] == [[1, 2, 1, 7], [2, 2, 2, 3], [3, 2, 3, 11]]
    assert vim.do("<Esc>/b\\|[24]<CR>").view["matches"] == [
        [1, 6, 1, 7],
        [3, 3, 3, 4],
        [3, 5, 3, 6],
    ]
    assert vim.do(":noh<CR>").view["matches"] == []

    vim.do("g", ["go", [1, 6]], "x", ["select", [3, 4, 3, 2]], "d")  # a click ends half a command
    assert vim.lines[:3] == ["a😀é\u0301", "\tx", "0456789"]
    vim.do("A", ["select", [4, 1, 4, 2]], "d:", ["go", [5, 4]], "i", ["go", [5, 2]], "-<Esc>")
    assert vim.lines[3:5] == ["ne", "l-ine"]
    vim.do(["size", [80, 20]], "ggL")
    assert vim.view["cursor"][0] == 20
    assert vim.do("<C-d>").view["top"] == 11
    assert (vim.do(["scroll", 60], "H").view["top"], vim.view["cursor"][0]) == (60, 60)


def test_steps_keep_their_order_and_the_text_stays_equal(vim, file):
    long = "".join(f"{n:é>40}\n" for n in range(250))  # more than Neovim takes at once
    vim.do(f"ggdGi{long}", ["paste", "<Esc>\r\nb"], "c", ["paste", "d"], "e<Esc>")
    assert vim.text == f"{long}<Esc>\nbcde\n"

    dice = random.Random(7)
    moves = ["dd", "yyp", "u", "<C-r>", "J", "x", "oné😀w<Esc>", "O<Esc>", "gg", "G", "k", "dG"]
    vim.do("ggdd")
    for _ in range(12):
        vim.do(*dice.choices(moves, k=8), ":w<CR>")
        assert vim.text == file.read_text()


def test_other_windows_are_shown_as_neovim_draws_them(server, session, vim, files, file):
    file.with_name("b.txt").write_text("another file\n")
    vim.do(":split b.txt<CR>Ihere is <Esc>").until(lambda: "here is another file" in vim.screen)
    assert (vim.view["elsewhere"], vim.text, vim.view["unsaved"]) == ("b.txt", TEXT, True)
    assert "b.txt" in files.refusal("neovim.save", id=vim.id)["message"]
    assert file.read_text() == TEXT

    vim.do(":w<CR><C-w>w")
    assert (vim.view["screen"], vim.view["windows"], vim.writes) == (None, 1, 1)
    eventually(lambda: "b.txt" in str(server.entries(session, "file")))
    assert vim.do(":bwipeout<CR>:edit a.txt<CR>x").text == TEXT[1:]
    vim.do("ot<C-n>").until(lambda: vim.view["menu"])
    assert {item["word"] for item in vim.view["menu"]} == {"two", "three"}

    vim.ask("close")
    assert (vim.end(), file.read_text()) == ("", TEXT)


def test_the_screen_stays_equal_to_neovims_own(vim, file):
    file.with_name("b.txt").write_text("".join(f"{n} 日本 {'é' * n}\n" for n in range(99)))
    dump = "map(range(1, &lines), {_, r -> join(map(range(1, &co), 'screenstring(r, v:val)'), '')})"
    vim.do(f":nnoremap Q <lt>Cmd>call writefile({dump}, 'screen')<lt>CR><CR>:vsplit b.txt<CR>")
    dice = random.Random(3)
    moves = ["<C-e>", "3<C-y>", "<C-d>", "<C-u>", "dd", "yyp", "u", "zz", "<C-w>>"]
    for _ in range(25):
        vim.do(dice.choice([*moves, ["size", [dice.randint(40, 90), dice.randint(8, 30)]]])).do("Q")
        vim.until(lambda: vim.screen + "\n" == file.with_name("screen").read_text())


def test_a_file_that_changes_on_disk_is_followed_but_never_over_unsaved_text(vim, files, file):
    file.write_text("the agent's\n")
    vim.until(lambda: vim.text == "the agent's\n").do("Imine <Esc>")
    file.write_text("the agent's again\n")
    vim.until(lambda: vim.view["disk"] == "conflict")

    saving = files.send("neovim.save", id=vim.id)
    vim.send(vim.question()[1]["No"])
    assert files.answer(saving)["error"]["code"] == "not_written"
    vim.do("<Esc>")
    assert (vim.text, vim.writes) == ("mine the agent's\n", 0)
    vim.do(["choose", "reload"])
    assert (vim.text, vim.view["disk"]) == (file.read_text(), "") == ("the agent's again\n", "")


def test_unsaved_text_outlasts_a_connection_and_no_step_counts_twice(server, session, vim, file):
    vim.do("Ia")
    vim.files.viewer.drop()
    stranger = Files(server.view(session))
    assert stranger.refusal("neovim.resume", id=vim.id)["code"] == "neovim_gone"

    vim.files = Files(server.view(session, resume=vim.files.viewer.welcome["resume"]))
    vim.view, vim.lines, vim.sent = {}, [], 0
    assert vim.ask("resume")["taken"] == 1
    late = vim.files.refusal("neovim.steps", id=vim.id, after=2, steps=[["keys", "c"]])
    assert late["code"] == "steps_missing"
    assert vim.do("Ia", "b").text == f"ab{TEXT}"

    # A page that is loaded again is another viewer.
    vim.files.viewer.drop()
    stranger.viewer.expect("people", people=stranger.viewer.all("people")[0]["people"][-1:])
    again = Neovim(stranger, "a.txt").ready()
    assert (again.view["swap"]["state"], again.view["readOnly"]) == ("left", True)
    again.do(["choose", "recover"])
    assert (again.text, again.view["swap"], again.view["unsaved"]) == (f"ab{TEXT}", None, True)
    again.ask("save")
    again.ask("close")
    assert (file.read_text(), swap_files(server, file)) == (f"ab{TEXT}", [])


def test_another_vims_swap_file_is_named_and_can_be_deleted_once_it_is_gone(
    server, session, vim, file
):
    vim.do("x:preserve<CR>")
    [first] = neovims(server.process.pid)
    second = Neovim(Files(server.view(session)), "a.txt").ready()
    assert (second.view["swap"]["state"], second.view["swap"]["pid"]) == ("open", first.pid)
    assert second.do(["choose", "delete"]).view["readOnly"]

    first.kill()
    assert "unexpectedly" in vim.end()
    second.until(lambda: second.view["swap"]["state"] == "left").do(["choose", "delete"])
    assert (second.view["swap"], second.view["readOnly"], second.text) == (None, False, TEXT)
    assert len(swap_files(server, file)) == 1

    third = Neovim(vim.files, "a.txt").ready().do(["choose", "edit"], "x:w<CR>")
    assert (third.view["swap"], file.read_text()) == (None, TEXT[1:])


def test_a_configuration_that_fails_or_hangs_holds_up_nothing_else(server, files, folder):
    configure(server, 'error("a mistake")')
    vim = Neovim(files, "a.txt")
    vim.until(lambda: "a mistake" in vim.said).do("<Esc>")
    assert vim.ready().text == TEXT

    vim.send(":while 1 | endwhile<CR>", ["go", [2, 1]], "<C-c>").do("<Esc>")
    assert vim.view["cursor"][0] == 2

    configure(server, 'io.open("hanging", "w"):close() while true do end')
    Neovim(files, "a.txt").send(["go", [1, 1]], "x")
    eventually(lambda: (folder / "hanging").exists())
    files.viewer.type("echo\n")
    files.viewer.sees("echo")
    running = neovims(server.process.pid)
    assert len(running) == 2
    server.tidy()
    eventually(lambda: not any(alive(process.pid) for process in running))


@pytest.mark.full
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_neovim_goes_with_the_server_and_leaves_unsaved_text_to_recover(new_server, env, number):
    server = new_server(env=env).start()
    (server.project / "a.txt").write_text(TEXT)
    session = server.sh("exec cat")
    Neovim(Files(server.view(session)), "a.txt").do("Ikept ")
    [process] = neovims(server.process.pid)
    server.stop(number)
    eventually(lambda: not alive(process.pid))

    os.utime(server.project / "a.txt", (0, 0))
    vim = Neovim(Files(server.start().view(session)), "a.txt").ready()
    assert vim.do(["choose", "recover"]).text == f"kept {TEXT}"
    vim.until(lambda: "may have been changed" in vim.said)


@pytest.mark.full
def test_neovims_are_capped_and_go_once_their_viewer_has(server, files, folder):
    for number in range(MAX_NEOVIMS):
        (folder / str(number)).touch()
        Neovim(files, str(number)).ready()
    assert files.refusal("neovim.open", id="more", path="a.txt")["code"] == "too_many_neovims"
    files.viewer.drop()
    _, left = psutil.wait_procs(neovims(server.process.pid), KEEP_SAVED_S + PATIENCE_S)
    assert left == []


def test_what_neovim_is_not_given(server, session, files, folder):
    for role in ("control", "view"):
        guest = Files(server.view(session, server.link(session, role)["token"]))
        assert guest.ask("neovim")["unavailable"] == "Neovim is kept for the session's own window."
        assert guest.refusal("neovim.open", id="a", path="a.txt")["code"] == "own_window"

    (folder / ".git").mkdir()
    (folder / ".git/config").touch()
    (folder / "out").symlink_to(server.config)
    (folder / "large").write_bytes(b"x" * 1_000_000)
    refused = {".git/config": "read_only", "out": "file_outside", "large": "file_too_large"}
    for path, code in (refused | {"none": "file_not_found"}).items():
        assert files.refusal("neovim.open", id="a", path=path)["code"] == code
    assert neovims(server.process.pid) == []

    (folder / "-c q | %\n").write_text("odd")
    vim = Neovim(files, "-c q | %\n").ready()
    assert vim.text == "odd"
    for step in (["go", [0, 1]], ["size", [80]], ["choose", "x"], ["start", 1], "x", ["keys", 1]):
        refusal = files.refusal("neovim.steps", id=vim.id, after=0, steps=[["keys", "x"], step])
        assert refusal["code"] == "bad_frame"
    assert vim.do("l").text == "odd"
    assert vim.do(":w<CR>").text == (folder / "-c q | %\n").read_text() == "odd\n"


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"PATH": "."}, "nvim is not on the PATH"),
        pytest.param({"CONDUCTOR_FILE_EDIT": "off"}, "(fileEdit)", marks=pytest.mark.full),
        pytest.param({"CONDUCTOR_FILE_VIEW": "off"}, "(fileView)", marks=pytest.mark.full),
    ],
)
def test_a_machine_says_why_it_has_no_neovim(server, files, words):
    (server.project / "nvim").symlink_to("/usr/bin/nvim")
    assert words in files.ask("neovim")["unavailable"]
    assert words in files.refusal("neovim.open", id="a", path="a.txt")["message"]
