"""Posts by Fernly, an invented plant shop, and by its rivals: model-written captions and generated images."""

import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

SIDE = 320
GREEN, CREAM = "#2f6b4f", "#f6f1e7"
LOUD = ("#e5233d", "#ff8a00", "#7b2ff7", "#00a3ff", "#ffd400", "#57d13b")


def picture(rng: random.Random, *, green: bool, spacious: bool, flat: bool) -> Image.Image:
    """A pot plant."""
    image = Image.new("RGB", (SIDE, SIDE), CREAM)
    if not flat:
        image = ImageOps.colorize(Image.linear_gradient("L").resize(image.size), *rng.sample(LOUD, 2))
    draw = ImageDraw.Draw(image)
    for _ in range(0 if spacious else 45):
        draw.regular_polygon((rng.randrange(SIDE), rng.randrange(SIDE), 34), 5, rng.randrange(72), rng.choice(LOUD))
    x, y, leaves = rng.randint(130, 190), rng.randint(190, 220), GREEN if green else rng.choice(LOUD)
    for _ in range(rng.randint(6, 9)):
        tip = x + rng.randint(-70, 70), y - rng.randint(40, 130)
        draw.line([(x, y), tip], leaves, 4)
        draw.circle(tip, rng.randint(18, 26), leaves)
    draw.polygon([(x - 40, y), (x + 40, y), (x + 28, y + 62), (x - 28, y + 62)], rng.choice(("#c8764f", "#8a8178")))
    return image


def make_posts(folder: Path) -> None:
    """A sub-folder for each class, and in it a caption file beside each image. Neither class is wholly consistent."""
    rng = random.Random(0)
    for label, captions, care in (("on_brand", "fernly.txt", 0.92), ("off_brand", "rivals.txt", 0.25)):
        (folder / label).mkdir(parents=True)
        for number, caption in enumerate(Path(__file__).with_name(captions).read_text("utf-8").splitlines(), 1):
            habits = {habit: rng.random() < care for habit in ("green", "spacious", "flat")}
            picture(rng, **habits).save(folder / label / f"{number:02}.png")
            (folder / label / f"{number:02}.txt").write_text(caption, "utf-8")
