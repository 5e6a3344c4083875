"""The manual names all that the product has, and nothing that it lacks."""

import argparse
import re
import tomllib
from functools import cache, partial

import pytest

from conductor.cli import conclave
from conductor.cli.usage import parser
from conductor.settings import all_settings
from scripts import reference
from tests.support import manual
from tests.support.manual import PAGES, ROOT

each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)

VARIABLE = re.compile(r"\b(?:CONDUCTOR|CONCLAVE)_[A-Z0-9_]*[A-Z0-9]\b")
# Only Conductor's own processes set and read these.
PRIVATE_VARIABLES = {
    "CONDUCTOR_COMMAND",
    "CONDUCTOR_DESKTOP_SETTINGS",
    "CONDUCTOR_NOTIFY_WIRED",
    "CONDUCTOR_REPORTER_PID",
    "CONDUCTOR_STANDALONE",
    "CONDUCTOR_WINDOWS_PATH",
}


@cache
def programs():
    return {"conductor": parser(), "conclave": conclave.parser()}


@cache
def whole_text():
    return "".join(page.read_text() for page in PAGES)


def verbs(command):
    lists = (
        action for action in command._actions if isinstance(action, argparse._SubParsersAction)
    )
    return {name: verb for each in lists for name, verb in each.choices.items()}


def commands(command):
    yield command
    for verb in verbs(command).values():
        yield from commands(verb)


def flags(command):
    shown = [action for action in command._actions if action.help != argparse.SUPPRESS]
    return {flag for action in shown for flag in action.option_strings}


def unknown_words(line):
    """The verbs and flags of a command line, or of a synopsis, that the command does not have."""
    line = re.sub(r""""[^"]*"|'[^']*'""", "TEXT", line)
    found = re.search(r"(?:^|[|(] ?|=\S* )(conductor|conclave) (.*?)(?: #| \[?-- | > |$)", line)
    if not found or re.fullmatch(r"conductor \w+ 1", line):  # those are signed, and never run
        return []
    command, words = programs()[found[1]], re.findall(r"[^\s\[\]|,]+", found[2])
    while words and words[0] in verbs(command):
        command = verbs(command)[words.pop(0)]
    if words and verbs(command) and words[0].isalpha() and words[0].islower():
        return words[:1]
    known = flags(command) | flags(programs()[found[1]])
    return [word for word in words if re.match("--?[a-z]", word) and word not in known]


def test_the_generated_tables_are_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "Run `python -m scripts.reference`."


def test_the_page_of_commands_leads_to_each():
    named = manual.code(ROOT / "docs/commands.md")
    assert [v.prog for v in verbs(programs()["conductor"]).values() if v.prog not in named] == []


def test_every_command_and_flag_is_described():
    """A flag counts only on a page that names its command, or the command above that."""
    texts = [page.read_text() for page in PAGES]
    missing = []
    for command in (each for program in programs().values() for each in commands(program)):
        family = " ".join(command.prog.split()[:2])
        words = set(re.findall(r"[\w-]+", " ".join(text for text in texts if family in text)))
        missing += [command.prog] * (command.prog not in whole_text())
        undescribed = flags(command) - words - {"-h", "--help", "--data-dir"}
        missing += [f"{command.prog} {flag}" for flag in undescribed]
    assert missing == []


@each_page
def test_the_commands_that_it_names_exist(path):
    assert {line: words for line in manual.code(path) if (words := unknown_words(line))} == {}


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("conductor sevre", ["sevre"]),
        ("A=b conductor host --sever URL -- claude --theirs", ["--sever"]),
        ("echo '--text' | conductor commons scratchpad append ID [--form FILE]", ["--form"]),
        ("id=$(conclave wait <id> -x)", ["-x)"]),
    ],
)
def test_a_misspelt_command_is_found(line, unknown):
    assert unknown_words(line) == unknown


def test_it_names_every_variable_and_no_other():
    folders = ("server", "desktop", "hooks", "skills", "catalog")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.*")]
    source = "".join(path.read_text() for path in files if path.suffix in (".py", ".js", ".ts"))
    real = {*VARIABLE.findall(source), *(setting.variable for setting in all_settings())}
    assert set(VARIABLE.findall(whole_text())) == real - PRIVATE_VARIABLES


@each_page
def test_the_settings_targets_and_extras_that_it_names_exist(path):
    code = manual.code(path)
    settings = {".".join(setting.key) for setting in all_settings()}
    tables = {key.partition(".")[0] for key in settings if "." in key} - {"catalog", "turn"}
    keys = [span for span in code if re.fullmatch(rf"({'|'.join(tables)})(\.\w+)+", span)]
    unknown = {key for key in keys if not any(f"{s}.".startswith(f"{key}.") for s in settings)}
    assert unknown <= {"switchyard.db"}

    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)^make ([a-z-]+)", "\n".join(code))) <= set(targets)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(re.findall(r"\.\[(\w+)\]", "\n".join(code))) <= set(project["optional-dependencies"])


@each_page
def test_links_lead_to_a_file_and_a_heading(path):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = (path.parent / file).resolve() if file else path
        return target.exists() and (not anchor or anchor in manual.anchors(target))

    ours = [link for link in manual.links(path) if not link.startswith("https:")]
    assert [link for link in ours if not leads_somewhere(link)] == []


def test_the_table_of_layers_is_the_one_that_is_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text())
    names = partial(re.findall, r"\w+")
    assert [set(names(row)) for row in rows] == [set(names(layer)) for layer in layers]


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    assert {f"docs/{page.name}" for page in pages} - set(manual.links(readme)) == set()
