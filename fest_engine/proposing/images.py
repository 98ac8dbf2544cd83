"""Mining features from images: a designer's measures, a class's own palette, and things to look for."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fest_engine.data.schema import IMAGE
from fest_engine.data.sentences import words
from fest_engine.data.targets import NO, YES
from fest_engine.features.colours import HUES, NAMES, SAME_COLOUR, hex_code, lab, name_of, rgb
from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.features.expressions.families.images import MEASURES
from fest_engine.features.feature import Proposal
from fest_engine.features.framing import PLACING
from fest_engine.features.pictures import Picture, look_at
from fest_engine.models.problem import outcomes
from fest_engine.proposing.base import Brief

MOST_COLUMNS = 3
MOST_LOOKED_AT = 1500
MOST_SWATCHES = 150
LONGEST_PALETTE = 10
NOTICEABLE_SHARE = 0.02
FEWEST_USES = 3
# Below this, the vision model is not worth loading.
NOTHING_UNEXPLAINED = 0.05
VERDICT_WORDS = YES | NO | {"not", "off", "brand", "ours", "rivals", "good", "bad", "approved", "rejected"}
REASON = "a general measure of design"
SIGHTS = (
    "is a photograph", "shows a person", "shows written words", "shows a logo", "is a cartoon drawing",
    "shows a product on its own", "shows an outdoor scene", "shows a room", "shows a smiling face", "shows food",
    "shows an animal", "is a close-up", "shows a group of people", "shows plants", "is a flat icon",
    "is a glossy 3D rendering", "shows a building", "shows a vehicle", "shows a drink", "shows hands",
    "shows sport", "shows a price or a discount", "is a screenshot", "is a chart", "shows a pattern",
    "shows stripes", "shows the sky", "shows water", "was taken at night", "is blurred", "looks old-fashioned",
    "looks luxurious", "is a hand-drawn sketch", "shows clothing", "shows a child", "shows something damaged",
)  # fmt: skip


def mine_images(brief: Brief) -> list[Proposal]:
    columns = [IMAGE] if brief.schema.pair else brief.schema.named("image")[:MOST_COLUMNS]
    columns = [column for column in columns if brief.schema.readable.get(column) == "image"]
    measured = [proposal for column in columns for proposal in (*_measures(column), *_palettes(brief, column))]
    return measured + _statements(brief, columns)


def _call(function: str, column: str, *colours: str) -> str:
    return f"{function}({', '.join([quote_column(column), *map(quote_text, colours)])})"


def _measures(column: str) -> list[Proposal]:
    # Colours are taken from the subject alone, or each of them would be a measure of the background in disguise.
    found = [(_call("subject_share", column, name), f"share of the subject in {name}", 0) for name in NAMES]
    found += [
        (_call("colours_together", column, one, other), f"{one} and {other} together (share of the rarer)", 1)
        for one, other in combinations(HUES, 2)
    ]
    # Placing changes with an image's shape, so a small handicap lets the plainer cause win a tie.
    found += [(_call(measure, column), name, measure in PLACING) for measure, name in MEASURES.items()]
    return [
        Proposal(definition=source, name=name + _of(column), judged=False, reason=REASON, fitted_choices=choices)
        for source, name, choices in found
    ]


def _of(column: str) -> str:
    return "" if column == IMAGE else f", in {column}"


def _palettes(brief: Brief, column: str) -> Iterator[Proposal]:
    """Exact colours that recur where the model's predictions are too low, or too high."""
    sides = [[look_at(path) for path in view[column][:MOST_LOOKED_AT]] for view in brief.views]
    if not (swatches := _recurring_colours([picture for side in sides for picture in side if picture])):
        return
    wanted = lab(np.array([rgb(code) for code in swatches]))
    shares = np.array([[_shares(picture, wanted) for picture in side] for side in sides])
    residual = brief.residual[:MOST_LOOKED_AT]
    for aim in np.hstack([residual, -residual]).T if residual.shape[1] == 1 else residual.T:
        chosen = [swatches[place] for place in _telling(shares >= NOTICEABLE_SHARE, aim)]
        for codes in filter(None, (chosen[:1], chosen if len(chosen) > 1 else [])):
            named = ", ".join(f"{code} {name_of(code)}" for code in codes)
            yield Proposal(
                definition=_call("subject_share", column, *codes),
                name=f"share of the subject in {'the palette ' * (len(codes) > 1)}{named}{_of(column)}",
                judged=False,
                reason="these exact colours recur, and go with what the model has yet to explain",
                fitted_choices=len(codes),
            )


def _recurring_colours(pictures: list[Picture]) -> list[str]:
    uses = Counter(
        hex_code(colour) for picture in pictures for colour in picture.colours[picture.of_subject >= NOTICEABLE_SHARE]
    )
    distinct: dict[str, np.ndarray] = {}
    for code, count in uses.most_common(3 * MOST_SWATCHES):
        seen = lab(rgb(code))
        if count >= FEWEST_USES and all(np.linalg.norm(seen - other) > SAME_COLOUR for other in distinct.values()):
            distinct[code] = seen
    return list(distinct)[:MOST_SWATCHES]


def _shares(picture: Picture | None, wanted: np.ndarray) -> np.ndarray:
    return picture.of_subject @ picture.near(wanted) if picture else np.zeros(len(wanted))


def _telling(present: np.ndarray, aim: np.ndarray) -> list[int]:
    """Colours, added one by one, such that having any of them follows `aim`. Shape (sides, rows, colours)."""
    chosen, best = list[int](), 0.0
    while len(chosen) < LONGEST_PALETTE:
        covered = (present | present[..., chosen].any(-1, keepdims=True)).astype(float)
        centred = covered[0] - (covered[1] if len(covered) > 1 else covered[0].mean(0))
        strengths = aim @ centred / np.maximum(np.linalg.norm(centred, axis=0), 1)
        if strengths.max() <= 1.02 * best:
            break
        chosen.append(int(strengths.argmax()))
        best = strengths.max()
    return chosen


def _statements(brief: Brief, columns: list[str]) -> list[Proposal]:
    left = (brief.residual**2).sum(1).mean() / max(outcomes(brief.target, brief.schema).var(0).sum(), 1e-12)
    if left < NOTHING_UNEXPLAINED:
        return []
    # A statement that only names a class explains less than one that describes it, so it has to be a little better.
    names = [] if brief.schema.pair else [" ".join(words(name)) for name in brief.schema.classes]
    sights = [(f"shows {name}", "it restates a label", 1) for name in names if _names_a_thing(name)]
    sights += [(sight, "something that images often differ in", 0) for sight in SIGHTS]
    tried = {(feature.definition, *feature.columns) for feature in brief.tried}
    found = [
        Proposal(definition=f"The image {sight}.", judged=True, column=column, reason=reason, fitted_choices=choices)
        for sight, reason, choices in sights
        for column in columns
    ]
    return [proposal for proposal in found if (proposal.definition, proposal.column) not in tried][: brief.limit]


def _names_a_thing(label: str) -> bool:
    return len(label) > 2 and label.replace(" ", "").isalpha() and VERDICT_WORDS.isdisjoint(label.split())
