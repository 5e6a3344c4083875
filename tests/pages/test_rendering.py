import shutil
from pathlib import Path

import pytest

import conductor
from conductor.paths import shipped


@pytest.mark.full
def test_a_server_keeps_its_templates_when_an_upgrade_replaces_them(new_server, tmp_path):
    package = shutil.copytree(Path(conductor.__file__).parent, tmp_path / "server/conductor")
    for name in ("catalog", "hooks", "skills"):
        (tmp_path / name).symlink_to(shipped(name))
    web = shutil.copytree(shipped("web"), tmp_path / "web")
    with (web / "templates/regions/yard-tiles.html").open("a") as template:
        template.write("<p>From the copy</p>")
    server = new_server(env={"PYTHONPATH": str(package.parent)}).start()
    for template in web.rglob("templates/**/*.html"):
        template.write_text("{{ what_only_newer_code_provides }}")
    assert "From the copy" in server.api.get("/yard").raise_for_status().text
