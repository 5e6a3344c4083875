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
    "monaco": ("monaco-editor@0.58.0", ["ThirdPartyNotices.txt"]),
}

# Monaco's modules import style sheets, which a browser cannot follow, so they are bundled. Its
# language servers are left out: they are most of its weight, and would see one file at a time.
BUNDLER = "esbuild@0.28.2"
MONACO_FEATURES = """
    bracketMatching caretOperations clipboard codeEditor codicon comment contextmenu cursorUndo
    diffEditor dnd find folding gotoLine indentation lineSelection linesOperations longLinesHelper
    multicursor quickCommand readOnlyMessage smartSelect toggleTabFocusMode tokenization
    unicodeHighlighter wordHighlighter wordOperations wordPartOperations
"""

ICONS = """
    activity archive-restore arrow-down arrow-left arrow-right arrow-right-left arrow-up ban bell
    bell-ring book-open-text bot brush-cleaning chart-column check chevron-down chevron-left
    chevron-right chevron-up circle-alert circle-question-mark circle-x clock columns-2 command copy
    corner-down-left download ellipsis external-link eye eye-off file file-question-mark
    file-symlink files folder folder-open git-branch git-commit-horizontal git-merge
    git-merge-conflict globe hand image info key-round keyboard landmark laptop layout-grid link
    list list-checks lock log-out maximize maximize-2 megaphone menu message-square
    message-square-plus monitor moon network notebook-text package panel-left panel-right pause
    pencil pin play plus qr-code refresh-cw rotate-cw rows-2 scaling search send-horizontal server
    settings share-2 smartphone sparkles square square-code square-terminal sun table train-front
    trash upload user users workflow wrench x
"""


def sprite(icons: Path) -> str:
    """One SVG with a <symbol> for each icon in use."""
    symbols = []
    for name in ICONS.split():
        shapes = re.findall(r"<(?!svg|/|!)[^>]+>", (icons / f"{name}.svg").read_text())
        symbols.append(f'<symbol id="{name}" viewBox="0 0 24 24">{"".join(shapes)}</symbol>\n')
    return f'<svg xmlns="http://www.w3.org/2000/svg">\n{"".join(symbols)}</svg>\n'


def bundle_monaco(scratch: Path) -> None:
    """monaco.js with its style sheet, its worker, and a part for each language."""
    imports = [f"features/{name}/register" for name in MONACO_FEATURES.split()]
    imports.append("languages/definitions/register.all")
    lines = [f'import "monaco-editor/{name}";' for name in imports]
    (scratch / "monaco.js").write_text("\n".join([*lines, 'export * from "monaco-editor/editor";']))
    (scratch / "worker.js").write_text('import "monaco-editor/editor/editor.worker";')
    bundle = ["npx", "esbuild", "--bundle", "--minify", "--format=esm", "--log-level=warning"]
    bundle.append(f"--outdir={VENDOR / 'monaco'}")
    parts = ["--splitting", "--chunk-names=parts/[name]-[hash]", "--loader:.ttf=file"]
    subprocess.run([*bundle, *parts, "monaco.js"], cwd=scratch, check=True)
    subprocess.run([*bundle, "worker.js"], cwd=scratch, check=True)
    for repeated in (VENDOR / "monaco" / "parts").glob("*.css"):  # all of it is in monaco.css
        repeated.unlink()


def main() -> None:
    specs = [spec for spec, _ in PACKAGES.values()]
    with tempfile.TemporaryDirectory() as scratch:
        install = ["npm", "install", "--prefix", scratch, "--ignore-scripts", "--no-audit"]
        subprocess.run([*install, *specs, BUNDLER], check=True)
        modules = Path(scratch, "node_modules")
        shutil.rmtree(VENDOR, ignore_errors=True)
        for folder, (spec, files) in PACKAGES.items():
            (VENDOR / folder).mkdir(parents=True)
            for file in [*files, "LICENSE"]:
                shutil.copy(modules / spec.rpartition("@")[0] / file, VENDOR / folder)
        (VENDOR / "lucide" / "icons.svg").write_text(sprite(modules / "lucide-static" / "icons"))
        bundle_monaco(Path(scratch))
    (VENDOR / "VERSIONS").write_text("".join(f"{spec}\n" for spec in specs))


if __name__ == "__main__":
    main()
