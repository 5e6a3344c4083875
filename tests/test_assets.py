"""What the pages load."""

import re

from conductor.paths import shipped


def test_scripts_come_compressed_and_are_not_sent_twice(server):
    name, api = "vendor/monaco/worker.js", server.api
    whole = (shipped("web") / name).read_bytes()
    answer = api.get(f"/{name}")
    assert answer.content == whole
    assert answer.num_bytes_downloaded < len(whole) / 2
    assert api.get(f"/{name}", headers={"If-None-Match": answer.headers["etag"]}).status_code == 304
    plain = api.get(f"/{name}", headers={"Accept-Encoding": "identity"})
    assert plain.num_bytes_downloaded == len(whole)


def test_a_switchyard_is_no_app(server, switchyard):
    for path in ("/manifest.webmanifest", "/service-worker.js"):
        assert [each.api.get(path).status_code for each in (server, switchyard)] == [200, 404]
    assert "manifest" not in switchyard.api.get("/").text


def test_every_style_sheet_comes_in_one_answer(server):
    answer = server.api.get("/static/css/all.css")
    sheets = [path for path in (shipped("web") / "static/css").iterdir() if path.name != "all.css"]
    assert [path.name for path in sheets if path.read_text() not in answer.text] == []
    again = server.api.get(answer.url, headers={"If-None-Match": answer.headers["etag"]})
    assert again.status_code == 304


def test_the_notices_have_each_included_librarys_licence(server):
    notices = server.request(None, "GET", "/third-party-notices.txt").text
    sections = re.split(r"\n=+\n(.+)\n=+\n", notices)[1:]
    texts = {
        title.split()[0]: text for title, text in zip(sections[::2], sections[1::2], strict=True)
    }
    assert "Permission is hereby granted" in texts["xterm/LICENSE"]
    assert "Redistribution and use" in texts["starlette"]  # which only another library needs
    whole = {name for name, text in texts.items() if len(text) > 500}
    lacking = [name for name, text in texts.items() if whole.isdisjoint([name, *text.split()])]
    assert lacking == ["The"]  # the list of the pages' libraries
    assert "Permission is hereby granted" in texts["MIT"]  # which http_ece only names
    assert "pytest" not in texts
