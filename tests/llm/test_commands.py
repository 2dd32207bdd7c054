"""`inspect --prompt`, `eval`, and the golden set."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from aiclean_dagster.cli import app
from aiclean_dagster.library import templates
from aiclean_dagster.llm.masking import mask_header
from aiclean_dagster.pipeline import evaluating
from tests.llm.scripted import BANK, FIELDS, PINYIN, coded, reads
from tests.project import statement

LABELS = {template.name: template.label_en for template in templates.builtin()}


def aiclean(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_inspect_prints_exactly_what_a_run_sends_and_sends_nothing(project, model):
    project.write("a.csv", coded())
    project.write("b.csv", coded(first=6))
    project.write("c.csv", statement())
    printed = aiclean("inspect", project.inbox, "--prompt").stdout
    [shown] = json.loads(aiclean("inspect", project.inbox, "--prompt", "--json").stdout)["prompts"]
    assert model.received == []
    project.clean()
    assert model.chats == [shown["messages"]]
    assert all(message["content"] in printed for message in shown["messages"])


def test_inspect_asks_the_model_and_stores_nothing(project, model):
    model.says(reads(BANK, PINYIN, FIELDS))
    [job] = json.loads(aiclean("inspect", project.write("a.csv", coded()), "--json").stdout)["jobs"]
    assert (job["matched_by"], job["llm_calls"], project.home.exists) == ("llm", 2, False)


@pytest.mark.parametrize(("option", "unwanted"), [("--prompt", "litellm"), ("--json", "aiclean_dagster.llm")])
def test_with_no_model_its_code_is_not_imported(project, option, unwanted):
    path = project.write("a.csv", coded())
    command = [sys.executable, "-X", "importtime", "-m", "aiclean_dagster.cli", "inspect", path, option]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "JYRQ" in done.stdout
    assert unwanted not in done.stderr


def test_eval_needs_a_model():
    done = aiclean("eval")
    assert (done.exit_code, "AICLEAN_MODEL" in done.stderr) == (1, True)


def test_eval_scores_replies_and_outcomes(project, model):
    case = evaluating.golden()[0]
    model.says(*[reads(BANK, case.rows[0], case.fields)] * 2, {"template": 0}, "no")
    report = json.loads(aiclean("eval", "--limit", 3, "--json").stdout)
    assert [report[key] for key in ("asked", "template_right", "columns_right", "unusable", "calls")] == [3, 1, 1, 1, 5]
    assert report["with_model"] == {"wrong": 0, "loaded": 1, "own table": 2}
    assert not project.home.exists
    unusable = aiclean("eval", "--limit", 1)
    assert (unusable.exit_code, "1 unusable" in unusable.stdout) == (1, True)


def scored(project, model, case, template, fields):
    header = [mask_header(label) for label in next(row for row in case.rows if len(row) > 1)]
    model.says(reads(LABELS.get(template), header, fields))
    [result] = evaluating.evaluate(project.home.settings, [case])
    return result


def test_right_answers_raise_what_loads_and_load_nothing_wrong(project, model):
    totals = evaluating.totals(
        [scored(project, model, case, case.template, case.fields) for case in evaluating.golden()]
    )
    assert totals["columns_right"] == totals["asked"] >= 30
    assert totals["with_model"]["loaded"] >= totals["without_model"].get("loaded", 0) + 10
    assert totals["with_model"]["wrong"] == 0


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([case for case in evaluating.golden() if case.template]), st.data())
def test_a_model_that_swaps_any_two_columns_loads_nothing_wrong(project, model, case, data):
    fields = list(case.fields)
    one, other = data.draw(st.permutations(range(len(fields))))[:2]
    fields[one], fields[other] = fields[other], fields[one]
    assert scored(project, model, case, case.template, fields).outcome not in ("wrong", "failed")


def test_eval_does_count_a_wrong_load(project, model):
    case = evaluating.golden()[0]
    assert scored(project, model, case._replace(template="person"), case.template, case.fields).outcome == "wrong"
