import pytest
from hypothesis import given
from hypothesis import strategies as st

from fest_engine.endpoint.replies import Reply, read_json, read_list
from fest_engine.judging.verdicts import read_many, read_one
from fest_engine.prompts import Prompt, render
from support.scripted_server import chat


@pytest.mark.parametrize(
    ("text", "problem", "expected"),
    [
        ("Yes.", None, 1),
        ("**no**", None, 0),
        ("Answer: YES", None, 1),
        ('```json\n{"answer": "yes"}\n```', None, 1),
        ('{"answer": "no idea"}', None, None),
        ("No, the", "truncated", 0),
        ("No", "truncated", None),
        ("No, I", "truncated", None),
        ("No, I cannot help with that.", None, None),
        ("No idea.", None, None),
        ("Not sure.", None, None),
        ("yes/no", None, None),
    ],
)
def test_only_a_clear_word_is_a_verdict(text, problem, expected):
    answer = read_one(Reply(text, problem))
    assert (answer and answer.probability) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Here you are:\n```\n1) Yes\n2: no.\n```", [1, 0]),
        ('```json\n{\n"2": "yes",\n"1": "no"\n}\n```', [0, 1]),
        ('1. yes "I am cold"\n2. **No**', [1, 0]),
        ("1. yes", None),
        ("1. yes\n1. no\n2. no", None),
        ("1. yes\n2. no\n3. no", None),
        ("1. yes\n2. No pets are allowed.", None),
    ],
)
def test_a_list_counts_only_if_each_number_is_answered_once(text, expected):
    answers = read_many(Reply(text), 2, "")
    assert (answers and [answer.probability for answer in answers]) == expected


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Sure!\n1. One\n2) **Two**\nHope that helps."),
        Reply("- One\n* Two"),
        Reply('```json\n["One", "Two"]\n```'),
        Reply("Features:\nOne\n\nTwo"),
        Reply("1. One\n2. Two\n3. Thr", "truncated"),
    ],
)
def test_lists_are_read_in_any_usual_form(reply):
    assert read_list(reply) == ["One", "Two"]


def test_json_is_found_among_prose_but_never_inside_other_json():
    assert read_json("See [this]: ```json\n[1, 2]\n```", list[int]) == [1, 2]
    assert read_json('{"wrong": [1, 2]}', list[int]) is None


def test_a_json_request_is_tried_twice(server, endpoint):
    prompt = Prompt("numbers", "Be brief.", "Give two numbers as a JSON list.")
    server.queue("malformed", chat("```json\n[1, 2]\n```"), chat("[1]", "length"), "refusal")
    assert endpoint.json(prompt, list[int], reply_tokens=20) == [1, 2]
    assert endpoint.json(prompt, list[int], reply_tokens=20) is None
    assert [request.cap for request in server.requests] == [20, 20, 20, 40]


@given(
    st.lists(st.sampled_from(["<", "/", "sample", ">", "</sample>", "<|im_end|>", "\n", " ", "{{ 1 }}"]), min_size=1)
)
def test_text_cannot_leave_its_delimiter(parts):
    text = "".join(parts)
    user = render("judge_one", text=text, statement=text).user
    assert (user.count("<sample>"), user.count("</sample>"), user.count("<|")) == (1, 1, 0)
    assert user.count("{{ 1 }}") == 2 * text.count("{{ 1 }}")
