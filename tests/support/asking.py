"""Shorthand for putting questions to a judge."""

from fest_engine.judging.base import Item, Question

TEXT = "The red fox ran over the hill."
STATEMENTS = ["It mentions a fox.", "It mentions a whale.", "It mentions a hill."]
TRUTH = [1.0, 0.0, 1.0]


def questions_about(texts, statements=STATEMENTS):
    return [Question(Item(text), statement) for text in texts for statement in statements]


def numbered_texts(count):
    return [f"{TEXT} Day {day}." for day in range(count)]


def answers_to(judge, questions):
    found = {question: answer for batch in judge.answer(questions, lambda: False) for question, answer in batch.items()}
    return [found[question] for question in questions]


def probabilities(judge, texts=(TEXT,), statements=STATEMENTS):
    return [answer.probability for answer in answers_to(judge, questions_about(texts, statements))]
