"""Rules in plain words."""

from functools import cached_property

import numpy as np

from fest_engine.features.expressions import Expression, parse
from fest_engine.features.expressions.function import Unit
from fest_engine.features.feature import Feature
from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.problem import FAINT, is_probability
from fest_engine.models.ranges import amount, between, either_of, lead, number, rounded
from fest_engine.models.rule import Condition, Rule
from fest_engine.models.scorecard import Scorecard

PLAIN_YES = (0.2, 0.8)
LEAD_HINT = (
    " A language model rates a statement for each of the two. A lead of 0 is a tie, and 1 a sure yes to a sure no."
)
FAINT_HINT = " A language model rates how likely each statement is. Even its low ratings tell samples apart."
FLOOR = " A total under 0 counts as 0."
CEILING = " A prediction over 1 counts as 1."
STAR_HINT = " A * after a word stands for any ending."


def signed_points(count: int) -> str:
    return f"{count:+d} point{'s' * (abs(count) != 1)}"


class Wording:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.rules = predictor.model.rules()
        self._cuts: dict[str, set[float]] = {}
        for rule in self.rules:
            for feature, *ends in rule.conditions:
                self._cuts.setdefault(feature, set()).update(end for end in ends if np.isfinite(end))

    def answer(self, condition: Condition) -> str:
        """The range of a condition, to follow its feature's name: "yes", "over 3"."""
        feature, (_, above, at_most) = self.predictor.features[condition.feature], condition
        if above == -np.inf and at_most == np.inf:
            return "any value"
        if (pair := self.predictor.data.pair) and not self.predictor.per_side:
            return lead(above, at_most, self._unit(feature.id), pair)
        cuts, verdict = self._cuts[feature.id], "yes" if np.isfinite(above) else "no"
        if named := [value for place, value in enumerate(self._ranked(feature.id), 1) if above < place <= at_most]:
            return f"is {either_of(named)}"
        if feature.kind != "judged":
            return verdict if feature.yes_no else between(above, at_most, self._unit(feature.id))
        if cuts == {0.5}:
            return verdict
        chance = f"{between(above, at_most, 'share')} likely"
        # A yes would mislead where a faint chance is enough, and a no where only certainty is.
        return f"{verdict} ({chance})" if len(cuts) == 1 and PLAIN_YES[0] <= min(cuts) <= PLAIN_YES[1] else chance

    def value(self, feature: Feature, value: float) -> str:
        """A sample's value, in the unit of the feature's rules."""
        data, unit = self.predictor.data, self._unit(feature.id)
        if is_probability(feature, data):
            return f"{rounded(100 * value, 3)}% likely"
        if ranked := self._ranked(feature.id):
            return either_of([ranked[int(value) - 1]])
        # With enough digits to stay on its own side of every cut.
        shorter = (float(rounded(value, digits)) for digits in range(3, 10) if unit != "count")
        cuts = self._cuts[feature.id]
        return amount(next((near for near in shorter if all((near > c) == (value > c) for c in cuts)), value), unit)

    @cached_property
    def _expressions(self) -> dict[str, Expression]:
        readable, features = self.predictor.data.readable, self.predictor.features
        return {name: parse(one.definition, readable) for name, one in features.items() if one.kind != "judged"}

    def _unit(self, feature: str) -> Unit:
        return self._expressions[feature].unit if feature in self._expressions else "number"

    def _ranked(self, feature: str) -> list[str]:
        return self._expressions[feature].ranked_values if feature in self._expressions else []

    def is_ranking(self, feature: str) -> bool:
        return bool(self._ranked(feature))

    def condition(self, condition: Condition) -> str:
        return f"[{self.predictor.features[condition.feature].name}] {self.answer(condition)}"

    def when(self, rule: Rule) -> str:
        return " and ".join(map(self.condition, rule.conditions)) or "always"

    def outcome(self, rule: Rule) -> str:
        """A leaf's prediction, or a band's points."""
        data = self.predictor.data
        if self.predictor.model.kind == "scorecard":
            return self.points([int(points) for points in rule.value])
        if self.predictor.per_side:
            return f"rated {rule.value[0]:.2f}; the higher rating wins"
        if data.pair and rule.value[0] == 0.5:
            return "a tie"
        predicted = self.predictor.decide(np.array([rule.value]))[0]
        if data.target != "numeric":
            return data.spell(predicted)
        # Four digits, or more where the leaves would all read alike.
        return rounded(predicted, max(4, int(np.log10(abs(predicted) or 1)) + self._finest_decimal + 3))

    @cached_property
    def _finest_decimal(self) -> int:
        return self.predictor.finest_decimal

    def confidence(self, rule: Rule) -> float | None:
        if self.predictor.model.kind == "scorecard" or self.predictor.data.target == "numeric":
            return None
        scores = np.array([rule.value])
        return round(float(Predictions(self.predictor.decide(scores), scores, scores, {}).confidence[0]), 4)

    def points(self, points: list[int]) -> str:
        if len(points) == 1:
            return signed_points(points[0]) if points[0] else "0 points"
        # "0 +9" would read as a sum.
        classes = [name if any(map(str.isalpha, name)) else f"“{name}”" for name in self.predictor.data.classes]
        return ", ".join(f"{name} {n:+d}" for name, n in zip(classes, points, strict=True) if n) or "0 points"

    def how_to_add_up(self) -> str:
        """For a tree, only what its conditions need explained."""
        model, features = self.predictor.model, self.predictor.features.values()
        text = self._deciding(model) if isinstance(model, Scorecard) else ""
        text += STAR_HINT * any('*"' in feature.definition for feature in features)
        if self.predictor.data.pair and not self.predictor.per_side:
            text += LEAD_HINT * any(feature.kind == "judged" for feature in features)
        return (text + FAINT_HINT * any(map(self.rests_on_faint_ratings, self._cuts))).strip()

    def rests_on_faint_ratings(self, feature: str) -> bool:
        cuts = self._cuts.get(feature, ())
        return any(cut < FAINT for cut in cuts) and is_probability(
            self.predictor.features[feature], self.predictor.data
        )

    def if_tied(self) -> str:
        if self.predictor.data.named("image"):
            return "A tie goes to either, as by a coin."
        return f"A tie goes to the {'longer one' if self.predictor.ties_by_length else 'later in the alphabet'}."

    def if_unknown(self) -> str:
        """Where the rules put a row of a table that has no value for a feature."""
        features = self.predictor.features.values()
        can_be = [one for one in features if one.kind == "formula" and not one.definition.startswith("missing(")]
        places = [f"{one.id} {self.answer(self.predictor.model.unknown_range(one.id))}" for one in can_be]
        return f"An empty or unknown value counts as a typical one: {'; '.join(places)}." if places else ""

    def _deciding(self, card: Scorecard) -> str:
        data = self.predictor.data
        start = f"Start at {self.points(card.start)} and add each feature's points."
        if data.target == "numeric":
            return (
                f"{start} The total times {number(card.point)} is the predicted {data.label}."
                + FLOOR * card.stops_at_zero
                + CEILING * card.stops_at_one
            )
        if data.pair:
            return f"{start} Over 0, {data.pair[0]} wins; under 0, {data.pair[1]}. {self.if_tied()}"
        if data.target == "multiclass":
            weights = self.predictor.decision.class_weights
            if not weights:
                return f"{start} The class with the most wins."
            bonus = zip(data.classes, np.log(np.array(weights) / min(weights)) / card.point, strict=True)
            return f"{start} Add a bonus for rarity ({', '.join(f'{n} {b:+.1f}' for n, b in bonus)}); the most wins."
        threshold = np.clip(self.predictor.decision.threshold, 1e-15, 1 - 1e-15)
        needed = int(np.floor(np.log(threshold / (1 - threshold)) / card.point)) + 1
        return f"{start} A total of {needed} or more is “{data.classes[1]}”; less is “{data.classes[0]}”."

    def reasons(self, fired: np.ndarray) -> list[str]:
        """For each row, the rule that fired: a leaf's conditions, or the bands that gave points."""
        if self.predictor.model.kind == "tree":
            texts = [f"r{place + 1}: {self.when(rule)}" for place, rule in enumerate(self.rules)]
        else:
            texts = [f"{self.when(rule)}: {self.outcome(rule)}" if any(rule.value) else "" for rule in self.rules]
        joined: dict[bytes, str] = {}
        for row in fired:
            if (key := row.tobytes()) not in joined:
                joined[key] = "; ".join(texts[place] for place in row if texts[place]) or "no points"
        return [joined[row.tobytes()] for row in fired]
