"""A model as a picture: a small tree from the top down, a large one as an outline, a scorecard as a table."""

from typing import Literal

from fest_engine.views.canvas import FAINT, INK, LINE, LINE_HEIGHT, PAPER, Canvas, tint
from fest_engine.views.fonts import text_width, wrap
from fest_engine.views.outline import NEUTRAL, Branch, Outcome, Outline

MARGIN, PAD, GAP = 28, 10, 16
SIZE, SMALL = 13, 10.5
LEAST_WIDTH = 760
MOST_LEAVES_SIDE_BY_SIDE = 5
LEAF_WIDTH, INDENT, ANSWER_WIDTH, ID_WIDTH = 216, 30, 150, 20
LONGEST_TITLE = 240
MOST_ANSWER_LINES = 5
WARNING = "#b3261e"
CARD = tint(NEUTRAL, 0.1)
NO_FONT = "A box stands for a character that FEST found no font for. The SVG and the report show it."


def picture(outline: Outline, format: Literal["png", "svg"]) -> bytes:
    canvas, branches = Canvas(), outline.branches
    if outline.kind == "scorecard":
        draw, width = _scorecard, LEAST_WIDTH + 80
    elif len(outline.outcomes) <= MOST_LEAVES_SIDE_BY_SIDE:
        draw, width = _top_down, max(LEAST_WIDTH, len(outline.outcomes) * (LEAF_WIDTH + GAP) + 2 * MARGIN)
    else:
        draw, width = _indented, LEAST_WIDTH + INDENT * max(depth for depth, _ in branches[0].walk())
    inner = width - 2 * MARGIN
    title = outline.title[:LONGEST_TITLE] + "…" * (len(outline.title) > LONGEST_TITLE)
    y = canvas.text(MARGIN, MARGIN, wrap(title, inner, 17, True), 17, bold=True)
    y = canvas.text(MARGIN, y + 4, wrap(f"Validation {outline.version.validation}.", inner, 11.5), 11.5, FAINT)
    for caution in outline.cautions:
        y = canvas.text(MARGIN, y + 6, wrap(str(caution), inner, 11.5, True), 11.5, WARNING, True)
    y = draw(canvas, branches, y + 22, width)
    if outline.how_to_read:
        y = canvas.text(MARGIN, y + GAP, wrap(outline.how_to_read, inner, SIZE), SIZE)
    if format == "png" and canvas.lacks_a_font:
        y = canvas.text(MARGIN, y + GAP, wrap(NO_FONT, inner, 11.5), 11.5, FAINT)
    return (canvas.png if format == "png" else canvas.svg)(width, y + MARGIN)


def _question_lines(branch: Branch, width: float) -> list[str]:
    return [line for wording in branch.question for line in wrap(wording, width, SIZE)]


def _question(canvas: Canvas, branch: Branch, x: float, y: float, widest: float, *, centred: bool = False) -> float:
    lines = _question_lines(branch, widest - 2 * PAD)
    width = max(text_width(line, SIZE) for line in lines) + 2 * PAD
    bottom = canvas.text(x if centred else x + PAD, y + 7, lines, SIZE, anchor="middle" if centred else "start") + 7
    canvas.box(x - width / 2 * centred, y, width, bottom - y, CARD, LINE)
    return bottom


def _few_lines(lines: list[str]) -> list[str]:
    """A long list of values would make the picture too tall to read. The report has it whole."""
    return lines if len(lines) <= MOST_ANSWER_LINES else [*lines[: MOST_ANSWER_LINES - 1], "… and more"]


def _answer_size(answer: str) -> tuple[list[str], float, float]:
    lines = _few_lines(wrap(answer, ANSWER_WIDTH, SMALL, True))
    return lines, max(text_width(line, SMALL, True) for line in lines) + 16, len(lines) * SMALL * LINE_HEIGHT + 6


def _answer(canvas: Canvas, answer: str, centre: float, y: float) -> float:
    lines, width, height = _answer_size(answer)
    canvas.box(centre - width / 2, y, width, height, PAPER, LINE)
    canvas.text(centre, y + 3, lines, SMALL, FAINT, True, "middle")
    return y + height


def _bar(canvas: Canvas, outcome: Outcome, x: float, y: float, width: float) -> None:
    if outcome.bar is not None:
        canvas.box(x, y, width, 5, tint(outcome.colour, 0.3))
        canvas.box(x, y, max(5, width * outcome.bar), 5, outcome.colour)


def _top_down(canvas: Canvas, branches: list[Branch], top: float, width: float) -> float:
    def leaves(branch: Branch) -> int:
        return sum(map(leaves, branch.children)) or 1

    def centre(branch: Branch, left: float) -> float:
        if not branch.children:
            return left + slot / 2
        first, *_, last = branch.children
        return (centre(first, left) + centre(last, left + (leaves(branch) - leaves(last)) * slot)) / 2

    def draw(branch: Branch, left: float, y: float) -> float:
        x = centre(branch, left)
        if outcome := branch.outcome:
            start, inner = x - LEAF_WIDTH / 2, LEAF_WIDTH - 2 * PAD
            end = canvas.text(x, y + 9, wrap(outcome.then, inner, 15, True), 15, INK, True, "middle")
            notes = wrap(outcome.support, inner, SMALL) + wrap(outcome.checked, inner, SMALL)
            bottom = canvas.text(x, end + 17, notes, SMALL, FAINT, anchor="middle") + 9
            canvas.box(start, y, LEAF_WIDTH, bottom - y, tint(outcome.colour), outcome.colour)
            canvas.text(start + PAD, end, [outcome.id], SMALL, FAINT)
            _bar(canvas, outcome, start + PAD + ID_WIDTH, end + 5, inner - ID_WIDTH)
            return bottom
        room = 2 * min(x - left, left + leaves(branch) * slot - x) - GAP
        fork = _question(canvas, branch, x, y, room, centred=True) + GAP
        below = fork + 22 + max(_answer_size(child.answer)[2] for child in branch.children)
        ends = []
        for child in branch.children:
            across = centre(child, left)
            canvas.line((x, fork - GAP), (x, fork), (across, fork), (across, below))
            _answer(canvas, child.answer, across, fork + 11)
            ends.append(draw(child, left, below))
            left += leaves(child) * slot
        return max(ends)

    slot = (width - 2 * MARGIN) / leaves(branches[0])
    return draw(branches[0], MARGIN, top)


def _indented(canvas: Canvas, branches: list[Branch], top: float, width: float) -> float:
    right = width - MARGIN

    def draw(branch: Branch, left: float, y: float) -> float:
        x, end = left, y
        if branch.answer:
            answer_width = _answer_size(branch.answer)[1]
            end = _answer(canvas, branch.answer, x + answer_width / 2, y + 6)
            canvas.line((x, y + 16), (x + answer_width + PAD, y + 16))
            x += answer_width + PAD
        if outcome := branch.outcome:
            notes = right - 300
            bottom = canvas.text(x + PAD, y + 7, wrap(outcome.then, notes - x - 2 * PAD, SIZE, True), SIZE, bold=True)
            lines = [f"{outcome.id} · {outcome.support}", outcome.checked]
            canvas.text(right - PAD, y + 2, lines, SMALL, FAINT, anchor="end")
            canvas.box(x, y, right - x, bottom + 7 - y, tint(outcome.colour), outcome.colour)
            _bar(canvas, outcome, notes, y + 13, 50)
            return max(end, bottom + 7)
        end = max(end, _question(canvas, branch, x, y, right - x))
        for child in branch.children:
            canvas.line((left + 12, y + 16), (left + 12, end + 23), (left + INDENT, end + 23))
            end = draw(child, left + INDENT, end + 7)
        return end

    return draw(branches[0], MARGIN, top)


def _scorecard(canvas: Canvas, branches: list[Branch], top: float, width: float) -> float:
    y = top
    answers, points, zero, reach = MARGIN + 320, MARGIN + 530, width - MARGIN - 75, 75
    for branch in branches:
        canvas.line((MARGIN, y), (width - MARGIN, y), width=0.8)
        y += 8
        name_end = canvas.text(MARGIN, y, _question_lines(branch, answers - MARGIN - 2 * GAP - ID_WIDTH), SIZE)
        for band in branch.children:
            outcome = band.outcome
            assert outcome
            scores = outcome.colour != NEUTRAL
            if outcome.bar:
                length = abs(outcome.bar) * reach
                canvas.box(zero - length * (outcome.bar < 0), y + 5, length, 9, outcome.colour)
            canvas.text(answers - GAP, y + 1, [outcome.id], SMALL, FAINT, anchor="end")
            then = wrap(outcome.then, width - MARGIN - points, 12, scores)
            y = 3 + max(
                canvas.text(answers, y, _few_lines(wrap(band.answer, points - answers - GAP, 12)), 12, FAINT),
                canvas.text(points, y, then, 12, INK if scores else FAINT, scores),
            )
        y = max(y, name_end) + 6
    canvas.line((MARGIN, y), (width - MARGIN, y), width=0.8)
    return y
