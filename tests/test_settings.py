import json
from datetime import timedelta

import pytest

from conductor import settings
from conductor.errors import Invalid


@pytest.fixture
def load(tmp_path):
    def load(content=b"{}", flags=None, **environ):
        file = tmp_path / "conductor.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return settings.load(file, flags or {}, environ)

    return load


def test_the_defaults(load):
    chosen = load()
    assert (str(chosen.listen), chosen.max_sessions) == ("127.0.0.1:8080", 128)
    assert (chosen.scrollback_bytes, chosen.exited_retention) == (6_000_000, timedelta(days=7))


def test_a_flag_beats_the_environment_which_beats_the_file(load):
    file = {"listen": ":1", "maxSessions": 5, "paths": {"browse": "roots"}}
    chosen = load(file, CONDUCTOR_LISTEN="[::1]:2", CONDUCTOR_PATHS_BROWSE="any")
    assert (chosen.listen, chosen.max_sessions, chosen.paths.browse) == (("::1", 2), 5, "any")
    assert load(file, {"listen": ":3"}, CONDUCTOR_LISTEN=":2").listen == ("0.0.0.0", 3)


def test_the_data_directorys_own_file_is_read_unasked(tmp_path):
    (tmp_path / "conductor.json").write_text('{"maxSessions": 3}')
    assert settings.load(None, {"dataDir": str(tmp_path)}, {}).max_sessions == 3


@pytest.mark.parametrize("form", ["{0}/a, {0}/b", "{0}/a:{0}/b", '["{0}/a", "{0}/b"]'])
def test_a_list_in_a_variable(load, tmp_path, form):
    roots = [tmp_path / "a", tmp_path / "b"]
    for root in roots:
        root.mkdir()
    assert load(CONDUCTOR_ALLOWED_ROOTS=form.format(tmp_path)).allowed_roots == roots


def test_the_tokens_former_name_is_read(load):
    assert load({"adminToken": "old"}).workbench_token.get_secret_value() == "old"
    both = load({"adminToken": "old"}, CONDUCTOR_WORKBENCH_TOKEN="new")
    assert both.workbench_token.get_secret_value() == "new"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(load, encoding):
    content = '{\r\n\t"exitedRetention": "1h30m"\r\n}\r\n'.encode(encoding)
    assert load(content).exited_retention == timedelta(minutes=90)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"maxSesions": 3}, '"maxSesions" is not a known key. Did you mean "maxSessions"?'),
        ({"paths": {"brows": "any"}}, 'Did you mean "browse"?'),
        ({"paths": 3}, '"paths" must be a JSON object'),
        ({"maxSessions": 0}, '"maxSessions" should be greater than or equal to 1'),
        ({"listen": 8080}, "must be HOST:PORT"),
        ({"listen": "localhost:99999"}, "must be HOST:PORT"),
        ({"exitedRetention": 10}, "must be a duration"),
        ({"publicUrl": "agents.example"}, "http:// or https://"),
        ({"allowedRoots": ["/no/such/place"]}, "/no/such/place, which is not a directory"),
        (b'{\n"listen": ":1",\n}', "line 3, column 1"),
        (b'{"listen": ":1", "listen": ":2"}', '"listen" is given twice'),
        (b'{"publicUrl": "\xe9"}', "Save it as UTF-8"),
        (b"\r\n", "is empty"),
        (b"```json\n{}\n```", "is a Markdown code block"),
        (b"[]", "must hold one JSON object"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(load, content, words):
    with pytest.raises(Invalid, match=r"conductor\.json") as refused:
        load(content)
    assert words in refused.value.message


def test_a_wrong_variable_is_named_and_a_secret_is_not_repeated(load):
    with pytest.raises(Invalid) as refused:
        load(CONDUCTOR_MAX_SESSIONS="many", CONDUCTOR_WORKBENCH_TOKEN="top secret")
    assert 'In CONDUCTOR_MAX_SESSIONS: "maxSessions" should be a valid int' in refused.value.message
    assert "In CONDUCTOR_WORKBENCH_TOKEN" in refused.value.message
    assert "top secret" not in refused.value.message
