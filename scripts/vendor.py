"""Refresh web/vendor from pinned npm packages: `make vendor`. Users need no Node."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

VENDOR = Path(__file__).resolve().parent.parent / "web" / "vendor"
FONT_SUBSETS = ("latin", "latin-ext", "cyrillic", "greek")


def font_files(family: str) -> list[str]:
    return [f"files/{family}-{subset}-wght-normal.woff2" for subset in FONT_SUBSETS]


# Folder under web/vendor -> the package, and the files taken from it beside its licence.
PACKAGES = {
    "htmx": ("htmx.org@4.0.1", ["dist/htmx.esm.min.js"]),
    "xterm": ("@xterm/xterm@6.0.0", ["lib/xterm.mjs", "css/xterm.css"]),
    "xterm-search": ("@xterm/addon-search@0.16.0", ["lib/addon-search.mjs"]),
    "xterm-unicode11": ("@xterm/addon-unicode11@0.9.0", ["lib/addon-unicode11.mjs"]),
    "xterm-web-links": ("@xterm/addon-web-links@0.12.0", ["lib/addon-web-links.mjs"]),
    "xterm-webgl": ("@xterm/addon-webgl@0.19.0", ["lib/addon-webgl.mjs"]),
    "inter": ("@fontsource-variable/inter@5.3.2", font_files("inter")),
    "jetbrains-mono": ("@fontsource-variable/jetbrains-mono@5.3.1", font_files("jetbrains-mono")),
    "lucide": ("lucide-static@1.94.0", []),
}

ICONS = """
    activity arrow-down arrow-left arrow-right arrow-right-left arrow-up ban bell bot brush-cleaning
    check chevron-down chevron-right chevron-up circle-alert circle-question-mark circle-x clock
    copy download ellipsis external-link eye eye-off folder folder-open git-branch git-merge globe
    hand info keyboard laptop layout-grid link list list-checks lock log-out maximize maximize-2
    megaphone message-square moon network package panel-right pencil play plus qr-code rotate-cw
    scaling search send-horizontal share-2 sparkles square square-code square-terminal sun table
    train-front trash upload user users workflow wrench x
"""


def sprite(icons: Path) -> str:
    """One SVG with a <symbol> for each icon in use."""
    symbols = []
    for name in ICONS.split():
        shapes = re.findall(r"<(?!svg|/|!)[^>]+>", (icons / f"{name}.svg").read_text())
        symbols.append(f'<symbol id="{name}" viewBox="0 0 24 24">{"".join(shapes)}</symbol>\n')
    return f'<svg xmlns="http://www.w3.org/2000/svg">\n{"".join(symbols)}</svg>\n'


def main() -> None:
    specs = [spec for spec, _ in PACKAGES.values()]
    with tempfile.TemporaryDirectory() as scratch:
        install = ["npm", "install", "--prefix", scratch, "--ignore-scripts", "--no-audit"]
        subprocess.run([*install, *specs], check=True)
        modules = Path(scratch, "node_modules")
        shutil.rmtree(VENDOR, ignore_errors=True)
        for folder, (spec, files) in PACKAGES.items():
            (VENDOR / folder).mkdir(parents=True)
            for file in [*files, "LICENSE"]:
                shutil.copy(modules / spec.rpartition("@")[0] / file, VENDOR / folder)
        (VENDOR / "lucide" / "icons.svg").write_text(sprite(modules / "lucide-static" / "icons"))
    (VENDOR / "VERSIONS").write_text("".join(f"{spec}\n" for spec in specs))


if __name__ == "__main__":
    main()
