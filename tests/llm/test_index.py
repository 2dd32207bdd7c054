"""The optional embedding index."""

import pytest

from aiclean_dagster.library import templates
from tests.llm.scripted import Server, coded, codes, judged, section
from tests.project import stock_list


@pytest.fixture
def indexed(model, configure):
    configure(embedding_model="openai/vectors")
    return model


def test_the_nearest_template_is_offered_first(project, indexed):
    indexed.embed = lambda text: [1.0, 0.0] if "交易日期" in text or "IMEI" in text else [0.0, 1.0]
    judged(project, coded())
    assert next(iter(section(indexed.chats[0][-1]["content"], "Templates"))).startswith("Call records")


def test_a_template_is_embedded_once(either_project, indexed):
    either_project.load("a.csv", coded())
    either_project.load("b.csv", stock_list())
    library = len(templates.builtin())
    # The library and the first layout; then the table that it taught, and the second layout.
    assert [len(texts) for texts in indexed.embeddings] == [library, 1, 1, 1]
    assert either_project.meta("SELECT count(*) FROM ai_clean_embedding") == [(library + 1,)]


def test_the_model_is_still_asked_when_the_index_fails(project, indexed):
    indexed.embed = lambda text: [1.0] * len(text)
    job = judged(project, coded())
    assert (job.status, len(indexed.chats)) == ("SUCCESS", 1)
    assert "embedding_failed" in codes(job)


def test_the_chat_servers_key_does_not_go_to_another_embedding_server(project, indexed, configure):
    with Server() as other:
        configure(api_key="a-made-up-key", embedding_api_base=other.url)
        judged(project, coded())
    assert other.embeddings
    assert "a-made-up-key" not in str(other.received)
