from fest_engine.endpoint import Endpoint
from fest_engine.prompts import render
from fest_engine.settings import Settings
from support.asking import TEXT
from support.real_server import real_server

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_real_model_replies_within_its_reservation_and_needs_no_key():
    prompt = render("judge_one", text=TEXT, statement="The fox is red.")
    with real_server(MODEL) as url:
        endpoint = Endpoint(Settings(llm_model=MODEL, base_url=url, timeout_seconds=300), 1000)
        reply = endpoint.chat(prompt, reply_tokens=8, temperature=0)
    assert reply.text and reply.problem in (None, "truncated")
    assert endpoint.usage.requests == 1
    assert len(prompt.user.split()) < endpoint.usage.tokens < len(prompt.user)
