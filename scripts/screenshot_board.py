"""Retakes docs/leaderboard.png from the board's entries. It needs Chromium, and the `dev` extra for Playwright."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from colldate_leaderboard import cli

ROOT = Path(__file__).parents[1]
WIDTH = 1280
MARGIN = 12


def photograph(page_file: Path, chromium: str, out: Path) -> None:
    """From the top of the page to the end of the first table or of the switch's panel, whichever is lower."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": WIDTH, "height": 800})
        page.goto(page_file.as_uri())
        page.get_by_role("switch").check()
        boxes = [page.locator(part).first.bounding_box() for part in (".split", ".demo")]
        bottom = max(box["y"] + box["height"] for box in boxes)
        area = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN}
        page.screenshot(path=out, full_page=True, clip=area, animations="disabled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", type=Path, default=ROOT / "leaderboard")
    parser.add_argument("--page", default="index.html", help="such as edition-1.0.html (index.html)")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/leaderboard.png")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        sys.exit("Install Chromium first.")
    with tempfile.TemporaryDirectory() as site:
        if status := cli.main(["build", "--board", str(arguments.board), "--out", site]):
            sys.exit(status)
        photograph(Path(site, arguments.page), chromium, arguments.out)
    print(f"Wrote {arguments.out}.")


if __name__ == "__main__":
    main()
