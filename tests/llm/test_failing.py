"""Whatever the model or its server does, the job goes on and says why."""

import json
import logging
import socket
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiclean_dagster.llm.client import ModelError
from aiclean_dagster.llm.reply import Reply, parse
from tests.llm.scripted import BANK, FIELDS, PINYIN, Raw, coded, codes, completion, judged, reads

KEY = "a-made-up-key-7f3e91"
RIGHT = reads(BANK, PINYIN, FIELDS)


def error(status, *headers):
    return Raw(status, {"error": {"message": f"Something is wrong with {KEY}", "type": "error"}}, headers)


def reason(job):
    [finding] = [finding for finding in job.findings if finding.code == "model_failed"]
    return finding.text.en


@pytest.mark.parametrize(
    ("reply", "calls", "why"),
    [
        (error(429, ("Retry-After", "0")), 2, "rate limit"),
        (error(500), 2, "at fault"),
        (error(401), 1, "refused the key"),
        (error(404), 1, "status 404"),
        (Raw(200, {"unexpected": KEY}), 2, "at fault"),
        (completion(None, refusal="No."), 2, "declined"),
        (completion("", "content_filter"), 2, "declined"),
        (completion('{"template": 1, "colu', "length"), 2, "cut off"),
        ("I cannot help with that.", 2, "not JSON"),
        ('{"template": 1,}', 2, "not JSON"),
        ({"template": "crypto_wallet"}, 2, '"template"'),
        ({"template": 13}, 2, "template that was not offered"),
        ({"template": 1, "columns": [[1, 99, "value"]]}, 2, "field that was not offered"),
        ({"template": 1, "columns": [[1, "iban", "value"]]}, 2, '"columns"'),
        ({"template": 1, "columns": [[8, 1, "value"]]}, 2, "column that was not offered"),
        ({"template": 1, "columns": [[1, 1, "value"], [1, 2, "value"]]}, 2, "twice"),
        ({"template": 1, "columns": [[1, 1, "in"]]}, 2, "do not suit"),
        ({"template": 1, "hints": [[3, "STR_REPLACE", "1", "7"]]}, 2, '"hints"'),
        ({"template": 0, "category": 40}, 2, "category that was not offered"),
        ({"template": 0, "header_row": 3}, 2, "row that was not offered"),
    ],
)
def test_a_bad_answer_leaves_the_job_as_with_no_model(project, model, reply, calls, why):
    model.says(reply)
    job = judged(project, coded())
    assert (job.status, job.template, job.rows_loaded) == ("SUCCESS", None, 6)
    assert job.llm_calls == len(model.chats) == calls
    assert why in reason(job)
    assert KEY not in repr(job)


@pytest.mark.parametrize("reply", [error(401), Raw(200, {"unexpected": KEY})])
def test_the_key_is_neither_printed_nor_logged_nor_stored(project, model, configure, caplog, capfd, reply):
    configure(api_key=KEY)
    caplog.set_level(logging.DEBUG)
    model.says(reply)
    assert project.load("b.csv", coded()).status == "SUCCESS"
    assert model.received[0][0] == f"Bearer {KEY}"
    assert tuple(capfd.readouterr()) == ("", "")
    assert KEY not in caplog.text
    assert not any(KEY.encode() in path.read_bytes() for path in project.home.root.rglob("*") if path.is_file())


def test_a_server_that_does_not_answer_in_time(project, model, configure):
    configure(model_timeout_seconds=0.1)
    released = threading.Event()
    model.says(lambda prompt: released.wait(60) and "")
    job = judged(project, coded())
    released.set()
    assert (job.status, job.llm_calls) == ("SUCCESS", 2)
    assert "timed out" in reason(job)


def test_a_server_that_is_not_there(project, configure):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        configure(model="openai/scripted", api_base=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        job = judged(project, coded())
    assert job.status == "SUCCESS"
    assert "out of reach" in reason(job)


@pytest.mark.parametrize(
    "wrapping", ["```json\n%s\n```", "Here it is: %s Hope that helps {!}", "<think>{hm}</think>%s"]
)
def test_json_is_found_inside_a_fence_or_a_sentence(project, model, wrapping):
    model.says(lambda prompt: wrapping % json.dumps(RIGHT(prompt)))
    job = judged(project, coded())
    assert (job.template, job.llm_calls) == ("bank_transaction", 2)


def test_the_one_retry_says_what_was_wrong_and_can_succeed(project, model):
    model.says({"template": 13}, RIGHT)
    job = judged(project, coded())
    assert (job.template, job.llm_calls) == ("bank_transaction", 3)
    assert "not offered" in model.chats[1][0]["content"]
    assert "model_failed" not in codes(job)


def test_an_answer_that_cannot_be_confirmed_waits_for_review(project, model):
    model.says(RIGHT, error(500))
    job = judged(project, coded())
    assert (job.status, job.llm_calls) == ("NEED_REVIEW", 3)


def test_a_providers_key_in_the_environment_does_not_go_to_a_local_server(project, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    judged(project, coded())
    assert model.received
    assert KEY not in str(model.received)


def test_the_cost_of_a_priced_model_is_recorded(project, model, configure):
    configure(model="openai/gpt-4o-mini")
    assert judged(project, coded()).llm_cost == pytest.approx(700 * 0.15e-6 + 100 * 0.6e-6)


values = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=5), st.lists, max_leaves=8)


@given(st.text() | st.dictionaries(st.sampled_from(list(Reply.model_fields)), values).map(json.dumps))
def test_any_text_is_a_reply_or_a_model_error(text):
    try:
        assert parse(text).template >= 0
    except ModelError as refused:
        assert refused.passing
