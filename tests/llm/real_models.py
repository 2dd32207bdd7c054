"""Tests on small real models. They are collected only when this file is named; docs/model.md has the command."""

import json
import os
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aiclean_dagster.library import templates
from aiclean_dagster.pipeline import evaluating
from tests.llm.scripted import completion, section


@contextmanager
def running(kind, name):
    """A function that puts one request to the model."""
    command = [os.environ["TORCH_PYTHON"], Path(__file__).with_name("torch_worker.py"), kind, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def ask(request):
            print(json.dumps(request), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        yield ask


def test_a_poor_model_loads_nothing_wrong(project, model, configure):
    configure(model_timeout_seconds=900)
    with running("chat", "HuggingFaceTB/SmolLM2-135M-Instruct") as ask:

        def answer(prompt):
            said = ask(model.received[-1][1])
            print(said["tokens"], repr(said["text"][:100]))
            reply = completion(said["text"], said["finish_reason"])
            reply.body["usage"] = {"total_tokens": said["tokens"]}
            return reply

        model.says(answer)
        results = list(evaluating.evaluate(project.home.settings, evaluating.golden()[::10]))
    totals = evaluating.totals(results)
    print(totals, [result.failure for result in results])
    assert totals["asked"] >= 4
    assert not any("server" in (result.failure or "") for result in results)
    assert {result.outcome for result in results} <= {"loaded", "review", "own table"}
    assert totals["most_tokens"] <= 4000


def test_the_index_puts_the_right_template_first_more_often_than_chance(project, model, configure):
    labels = {template.name: template.label_en for template in templates.builtin()}

    def firsts():
        """For each layout that is asked about, whether its template is the first to be offered."""
        found = []
        for case in (case for case in evaluating.golden() if case.template):
            model.says({"template": 0})
            list(evaluating.evaluate(project.home.settings, [case]))
            offered = [next(iter(section(chat[-1]["content"], "Templates"))) for chat in model.chats]
            found += [line.startswith(labels[case.template]) for line in offered]
        return found

    without = firsts()
    configure(embedding_model="openai/vectors")
    with running("embed", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2") as ask:
        model.embed = cache(ask)
        indexed = firsts()
    print(f"first of {len(indexed)}: {sum(without)} without the index, {sum(indexed)} with it")
    assert model.embed.cache_info().currsize > len(labels)
    assert sum(indexed) > len(indexed) / len(labels)
