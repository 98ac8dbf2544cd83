"""How a feature did in a race."""

from fest_engine.models.audit import Association, association
from fest_engine.models.problem import Problem


class Standing(Association):
    outcome: str


def standing(problem: Problem, place: int, outcome: str) -> Standing:
    return Standing(**dict(association(problem, place)), outcome=outcome)
