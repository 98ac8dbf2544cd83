"""Model-written data for every shape of task, fitted with measured features so that no judge is needed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

import fest_engine as fest

MARKUP = """<img src=x onerror="document.title='ran'"><script>document.title='ran'</script> </p><b>bold</b> &amp;"""
CITIES = ["Lyon", "O'Hare", "Zürich", "New York"]
WORDS = ["the", "room", "was", "near", "a", "station", "and", "we", "had", "coffee", "by", "window"]
TABLE_FEATURES = ["width * height", "age", "`it's`", 'one_of(city, "O\'Hare", "Zürich")', "month(day)"]
TEXT_FEATURES = ['contains(text, "<b>")', 'count_chars(text, "!")', "characters(text)"]


class Shape(NamedTuple):
    frame: pd.DataFrame
    expressions: list[str]
    options: dict = {}  # noqa: RUF012


def table(count, seed=0):
    """Some cells are empty. Gives the rows and a number that follows from them."""
    rng = np.random.default_rng(seed)
    width, height, age, odd = rng.uniform(1, 10, (4, count)).round(4)
    city, day = (
        rng.choice(CITIES, count),
        pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=count), "D"),
    )
    frame = pd.DataFrame(
        {"width": width, "height": height, "age": age, "it's": odd, "city": city, "day": day.astype("str")}
    )
    amount = width * height / 6 - age + 4 * np.isin(city, CITIES[1:3]) + odd / 2 + day.month / 3
    return frame.mask(rng.random(frame.shape) < 0.03), np.array(amount) + rng.normal(0, 0.5, count)


def texts(count, seed=0):
    """Each has a word of its own, `mark…x`, by which it can be found in an export."""
    rng = np.random.default_rng(seed)
    marked_up, shouts = rng.random(count) < 0.5, rng.integers(4, size=count)
    bodies = [" ".join(rng.choice(WORDS, rng.integers(4, 16))) + "!" * int(number) for number in shouts]
    written = [f"mark{seed}n{row}x {body} {MARKUP * int(marked_up[row])}".strip() for row, body in enumerate(bodies)]
    return written, 2.0 * marked_up + shouts + rng.normal(0, 0.3, count)


def classes(amount, names, *shares):
    return np.array(names)[np.searchsorted(np.quantile(amount, shares), amount)]


def shapes(count=300):
    rows, amount = table(count)
    (first, score), (second, other) = texts(count), texts(count, 1)
    posts = pd.DataFrame(
        {"title": second, "body": first, "label": classes(score + other, ["<i>ham</i>", "spam | $x$"], 0.5)}
    )
    pairs = pd.DataFrame({"a": first, "b": second, "label": np.where(score > other, "a", "b")})
    return {
        "binary": Shape(rows.assign(label=classes(amount, ["stays", "won't stay"], 0.55)), TABLE_FEATURES),
        "rare": Shape(rows.assign(label=classes(amount, ["fine", "fraud"], 0.87)), TABLE_FEATURES),
        "multiclass": Shape(rows.assign(label=classes(amount, ["low", "middle", "top"], 0.5, 0.95)), TABLE_FEATURES),
        "numeric": Shape(rows.assign(label=amount.round(3)), TABLE_FEATURES),
        "text": Shape(posts, [*TEXT_FEATURES, 'count_chars(body, "!")'], {"task": f"Is it spam? {MARKUP}"}),
        "pair": Shape(pairs, TEXT_FEATURES, {"pair": ("a", "b")}),
    }


def sixteen_leaves():
    """Four yes-or-no questions with long names, and a different amount for each set of answers."""
    rng = np.random.default_rng(0)
    names = [
        "complaints_to_the_support_desk_in_the_twelve_months_before_the_contract_came_up_for_renewal_by_any_channel",
        "days since the customer last opened the app on any of the devices that are registered to the household",
        "late_payments",
        "<b>discount</b>",
    ]
    answers = rng.integers(2, size=(640, 4))
    frame = pd.DataFrame(answers * 5 + rng.random((640, 4)).round(4), columns=names)
    return Shape(
        frame.assign(label=answers @ [40, 34, 27, 22] + rng.normal(0, 0.5, 640)), [f"`{name}`" for name in names]
    )


def discs(folder, count=60):
    """A red or a blue disc on each, at a random place."""
    rng, rows = np.random.default_rng(0), []
    for number in range(count):
        colour, image = (
            ["red", "blue"][number % 2],
            Image.fromarray(rng.integers(200, 256, (6, 6, 3), np.uint8)).resize((96, 96)),
        )
        ImageDraw.Draw(image).circle(rng.integers(25, 70, 2).tolist(), int(rng.integers(12, 25)), colour)
        image.save(folder / f"{number}.png")
        rows.append({"image": str(folder / f"{number}.png"), "label": colour})
    return Shape(pd.DataFrame(rows), ["warmth(image)"])


def fit(bank, shape, model):
    fest.create_bank(bank, shape.frame, fest.data_options(label="label", **shape.options))
    fest.propose_features(bank, expressions=shape.expressions)
    fest.score_features(bank)
    return fest.fit_tree(bank, model=model).finished()


def stays(count=60):
    """Good when there is a garden, which the first line then mentions."""
    rows = [("A fine garden." if row % 2 else "A busy road.", text) for row, text in enumerate(texts(count)[0])]
    return pd.DataFrame({"text": map("\n".join, rows), "label": ["bad", "good"] * (count // 2)})
