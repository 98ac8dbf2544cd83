"""Generated images, and folders of posts made of them."""

import random

import pandas as pd
from PIL import Image, ImageDraw

from fest_engine.features.expressions import Rows, parse

TEAL, RED, BLUE = "#0a7d6c", "#dd2222", "#2244cc"


def block(path, colour=TEAL, box=(25, 25, 74, 74), size=(100, 100), background="white", mode="RGB"):
    image = Image.new(mode, size, background)
    ImageDraw.Draw(image).rectangle(box, colour)
    image.save(path)
    return path


def measure(source, *paths):
    rows = Rows(pd.DataFrame({"image": list(map(str, paths))}))
    return parse(source, {"image": "image"}).evaluate(rows, {}).tolist()


def posts(folder, *, count=40, rival_size=(100, 100), captions=False):
    """`ours` is in one exact teal, `rivals` in teals close to it. Only rivals' captions have ! and emoji."""
    rng = random.Random(0)
    vocabulary = [first + second for first in "bcdfglmnprst" for second in ("ane", "ill", "ock", "ump", "est")]
    for label, colours in {"ours": [TEAL], "rivals": ["#12a08c", "#075c50", "#0a8a8a"]}.items():
        (folder / label).mkdir(parents=True)
        for number in range(count):
            image = Image.new("RGB", (100, 100) if label == "ours" else rival_size, "white")
            draw = ImageDraw.Draw(image)
            for colour in (rng.choice([RED, BLUE, "gold", "black"]), rng.choice(colours)):
                left, top = rng.randint(3, 55), rng.randint(3, 55)
                draw.rectangle((left, top, left + rng.randint(15, 40), top + rng.randint(15, 40)), colour)
            image.save(folder / label / f"{number}.png")
            if captions:
                ending = "." if label == "ours" else "! 🔥"
                words = " ".join(rng.sample(vocabulary, rng.randint(5, 12)))
                (folder / label / f"{number}.txt").write_text(f"This is the {words}{ending}", "utf-8")
    return folder
