"""Record the README's animation of the explorer in JupyterLab: python -m docs.images.record"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tests.expressivity.explorer.browsing import jupyterlab, launched, node, watched


def lesson(page):
    """Yields the seconds for which each state is shown."""
    yield 1.5
    for _ in range(2):
        page.get_by_label("Next", exact=True).click()
        yield 1.2
    node(page, 0, 0).click(force=True)
    node(page, 1, 0).hover(force=True)
    yield 3
    page.keyboard.press("Escape")
    page.get_by_label("Next", exact=True).click()
    yield 2.5
    page.locator(".xp").get_by_role("button", name="Draw").click()
    node(page, 0, 2).click(force=True)
    node(page, 0, 5).hover(force=True)
    yield 1.2
    node(page, 0, 5).click(force=True)
    page.get_by_text("10 nodes, 12 edges").wait_for()
    page.locator(".xp-title").hover()
    yield 2.5
    page.locator(".xp").get_by_role("button", name="Undo").click()
    page.get_by_text("10 nodes, 12 edges").wait_for(state="detached")
    page.locator(".xp").get_by_role("button", name="Point").click()
    page.get_by_label("Back", exact=True).click()
    page.click('[data-test="2-fwl"]')
    page.get_by_text("2-fwl, round 2").wait_for()
    node(page, 0, 0).click(force=True)
    node(page, 1, 0).hover(force=True)
    yield 3.5


def main():
    frames, seconds = [], []
    with tempfile.TemporaryDirectory() as folder, launched(shutil.which("chromium")) as browser:
        page = watched(browser, width=1490, height=1100)
        cell = "import expressivity\nexpressivity.explore('decalin')"
        with jupyterlab(page, Path(folder), cell) as run:
            run(0)
            page.locator(".xp-node").first.wait_for()
            for pause in lesson(page):
                picture = page.screenshot(clip=page.locator(".xp").bounding_box())
                frames.append(Image.open(io.BytesIO(picture)).convert("RGB"))
                seconds.append(pause)
    # The view grows with its cards, and a GIF is only as large as its first frame.
    size = frames[0].width, max(frame.height for frame in frames)
    frames = [ImageOps.pad(frame, size, color="white", centering=(0, 0)) for frame in frames]
    # With one palette, of the commonest colours, a frame stores only what has changed.
    counts = Image.fromarray(np.vstack(frames)).getcolors(2**24)
    palette = Image.new("P", (1, 1))
    palette.putpalette([part for _, colour in sorted(counts)[-128:] for part in colour])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        Path(__file__).with_name("explorer.gif"),
        save_all=True,
        append_images=rest,
        duration=[1000 * pause for pause in seconds],
        loop=0,
        optimize=True,
    )


if __name__ == "__main__":
    main()
