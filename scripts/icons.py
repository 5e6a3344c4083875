"""Draw the app's icons from web/static/mark.svg: `python -m scripts.icons`. Needs Chromium."""

import re
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import chromium

STATIC = Path(__file__).resolve().parent.parent / "web" / "static"


def variants(mark: str) -> dict[str, str]:
    """By file name, which ends in the size."""
    square = mark.replace(' rx="7"', "")  # the system rounds these itself
    return {
        "any-192": mark,
        "any-512": mark,
        "maskable-512": square,
        "apple-180": square,
        "badge-96": re.sub("<rect[^>]*>", "", mark).replace("0 0 32 32", "6 6 20 20"),
    }


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium.on_path(), args=chromium.FLAGS
        )
        page = browser.new_page()
        for name, svg in variants((STATIC / "mark.svg").read_text()).items():
            size = int(name.rpartition("-")[2])
            page.set_viewport_size({"width": size, "height": size})
            page.set_content(f"<style>body, svg {{ display: block; margin: 0 }}</style>{svg}")
            page.screenshot(path=STATIC / "icons" / f"{name}.png", omit_background=True)


if __name__ == "__main__":
    main()
