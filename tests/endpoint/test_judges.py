import base64
import io

import pytest
from PIL import Image

from fest_engine.judging.base import Item, Question
from fest_engine.judging.chat import MOST_CHECKS
from fest_engine.judging.decisions import DecisionsJudge
from support.asking import STATEMENTS, TEXT, TRUTH, answers_to, numbered_texts, probabilities, questions_about
from support.scripted_server import MODEL, Response, chat

BAD_REPLIES = ["truncated", "filtered", "refusal", "empty", "malformed"]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("fault", BAD_REPLIES)
def test_a_bad_reply_is_retried_and_then_unknown(server, chat_judge, fault, count):
    server.queue(fault)
    assert probabilities(chat_judge, statements=STATEMENTS[:count]) == TRUTH[:count]
    server.script = lambda request: fault
    assert probabilities(chat_judge, statements=STATEMENTS[:count]) == [None] * count


def test_one_refused_statement_does_not_silence_the_others(server, chat_judge):
    server.answer = lambda text, statement: None if "whale" in statement else True
    assert probabilities(chat_judge) == [1.0, None, 1.0]


def test_evidence_is_kept_only_if_it_is_in_the_text(server, chat_judge):
    server.queue(chat('1. yes "red fox"\n2. no "the hill"\n3. yes "a steep hill"'))
    assert [answer.evidence for answer in answers_to(chat_judge, questions_about([TEXT]))] == ["red fox", "", ""]


def test_a_model_that_breaks_lists_gets_one_question_at_a_time(server, chat_judge):
    server.script = lambda request: chat('[{"answer": "no"}]') if request.kind == "judge_many" else None
    assert probabilities(chat_judge, numbered_texts(10)) == TRUTH * 10
    assert [request.kind for request in server.requests].count("judge_many") == 2


def test_a_model_that_manages_short_lists_keeps_them(server, chat_judge):
    server.script = lambda request: "malformed" if len(request.statements) > 8 else None
    statements = [f"Number {number} is a fox." for number in range(30)]
    assert probabilities(chat_judge, numbered_texts(10), statements) == [1.0] * 300
    assert len(server.requests) <= 10 * 4 + 10


def test_a_few_bad_lists_do_not_narrow_the_rest(server, chat_judge):
    server.queue(None, None, None, "malformed", None, None, None, "malformed")
    for text in numbered_texts(10):
        assert probabilities(chat_judge, [text]) == TRUTH
    assert len(server.requests) == 10 + 2 * 3


def test_a_model_that_fills_in_lists_carelessly_is_caught(server, chat_judge):
    server.script = lambda request: chat("1. no\n2. no\n3. no") if request.kind == "judge_many" else None
    assert probabilities(chat_judge, numbered_texts(20)) == TRUTH * 20
    assert [request.kind for request in server.requests].count("judge_many") == 2


def test_a_careful_model_that_never_quotes_keeps_its_lists(server, chat_judge):
    server.script = lambda request: chat("1. yes\n2. no\n3. yes") if request.kind == "judge_many" else None
    assert probabilities(chat_judge, numbered_texts(30)) == TRUTH * 30
    assert len(server.requests) <= 30 + MOST_CHECKS


def test_decisions_gives_probabilities_and_asks_again_only_what_was_refused(server, endpoint):
    server.answer = lambda text, statement: None if "whale" in statement else 0.8
    assert probabilities(DecisionsJudge(endpoint, MODEL)) == [0.8, None, 0.8]
    assert [request.statements for request in server.requests] == [STATEMENTS, STATEMENTS[1:2]]


@pytest.mark.parametrize("answers", [[], [{"probability": 0}], [{"probability": p} for p in (7, "0", None)]])
def test_unsound_decisions_are_asked_again(server, endpoint, answers):
    server.queue(Response({"answers": answers}))
    assert probabilities(DecisionsJudge(endpoint, MODEL)) == TRUTH


def test_decisions_takes_at_most_400_questions_a_request(server, endpoint):
    statements = [f"Number {number} is a fox." for number in range(401)]
    assert probabilities(DecisionsJudge(endpoint, MODEL), statements=statements) == [1.0] * 401
    assert [len(request.statements) for request in server.requests] == [400, 1]


def test_an_image_is_sent_inline_shrunk_and_on_white(server, judge, tmp_path):
    Image.new("RGBA", (1024, 256)).save(tmp_path / "clear.png")
    server.answer = lambda text, statement: True
    [answer] = answers_to(judge, [Question(Item("", (str(tmp_path / "clear.png"),)), "It is blank.")])
    [part] = server.requests[0].images
    url = part if isinstance(part, str) else part["url"]
    sent = Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))))
    assert (answer.probability, sent.size, sent.getpixel((0, 0))) == (1.0, (512, 128), (255, 255, 255))


def test_an_empty_sample_is_unknown_at_no_cost(server, judge):
    assert probabilities(judge, [" "]) == [None] * 3
    assert not server.requests


def test_identity_follows_the_model_and_plans_allow_many_answers(kind, endpoint, judge):
    assert judge.identity == kind(endpoint, MODEL).identity != kind(endpoint, "other").identity
    assert judge.seconds([Item(TEXT)] * 40_000) == pytest.approx(300)
