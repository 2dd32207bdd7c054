"""A layout costs one conversation, within its tokens, until everything that used the answer is reverted."""

import json
import threading

import pytest

from aiclean_dagster.library import templates
from aiclean_dagster.llm.client import JOB_TOKENS, REPLY_TOKENS, estimate
from aiclean_dagster.pipeline import knowledge, reverting
from tests.llm.scripted import BANK, FIELDS, NUMBERED, PINYIN, SWAPPED, Raw, coded, completion, judged, reads, section
from tests.project import statement, stock_list


def test_a_batch_of_one_layout_and_every_later_file_cost_one_conversation(project, model):
    model.says(reads(BANK, PINYIN, FIELDS))
    for n in range(8):
        project.write(f"{n:02}.csv", coded(rows=1 + n % 6, first=6 * n))
    jobs = project.clean()
    assert {job.table_name for job in jobs} == {"bank_transaction"}
    assert [job.llm_calls for job in jobs] == [2] + [0] * 7
    later = project.load("later.csv", [row[::-1] for row in coded(first=200)[2:]], case="other")
    assert (later.matched_by, later.table_name, len(model.chats)) == ("fingerprint", "bank_transaction", 2)


def test_a_layout_that_the_score_settles_is_not_asked_about(project, model):
    assert judged(project, statement()).matched_by == "score"
    assert model.received == []


def test_a_header_with_no_rows_is_not_asked_about(project, model):
    assert judged(project, stock_list(0)).status == "SKIP"
    assert model.received == []


@pytest.mark.parametrize("start", [0, 1], ids=["with a header", "with none"])
def test_a_layout_that_got_a_table_of_its_own_is_not_asked_about_again(project, model, start):
    job = project.load("a.csv", stock_list()[start:])
    project.load("b.csv", stock_list(first=5)[start:])
    project.rerun(job.sheet_id)
    assert len(model.chats) == 1


def test_an_answer_that_waits_for_review_is_remembered_until_all_its_blocks_are_reverted(either_project, model):
    project = either_project
    model.says(reads(BANK, NUMBERED, FIELDS))
    first, second = (project.load(f"{n}.csv", coded(NUMBERED, first=n)[2:]) for n in (0, 6))
    [again] = project.rerun(first.sheet_id)
    assert (again.question, second.question, len(model.chats)) == (first.question, first.question, 2)
    reverting.revert(project.home, again.id)
    third = project.load("c.csv", coded(NUMBERED, first=12)[2:])
    assert len(model.chats) == 2
    for job in (second, third):
        reverting.revert(project.home, job.id)
    assert project.load("d.csv", coded(NUMBERED, first=18)[2:]).llm_calls == 2


def test_another_model_is_asked_afresh(project, model, configure):
    model.says(reads(BANK, NUMBERED, FIELDS))
    job = project.load("a.csv", coded(NUMBERED)[2:])
    configure(model="openai/larger")
    assert project.rerun(job.sheet_id)[0].llm_calls == 2


def test_under_numbered_headers_each_file_must_prove_the_reading_itself(project, model):
    model.says(reads(BANK, NUMBERED, FIELDS))
    assert project.load("a.csv", coded(NUMBERED)).template == "bank_transaction"
    assert project.load("b.csv", coded(NUMBERED, first=6)).template == "bank_transaction"
    *top, header = coded(NUMBERED, rows=0)
    other_bank = [[*row[:2], row[3], row[2], *row[4:]] for row in coded(first=12)[3:]]
    assert project.load("c.csv", [*top, header, *other_bank]).template is None
    assert len(model.chats) == 2
    assert not any(rule.aliases for rule in knowledge.recall(project.home).rules.values())


def test_verified_bindings_become_aliases_and_a_revert_forgets_them(project, model):
    model.says(reads(BANK, PINYIN, FIELDS))
    teacher = project.load("a.csv", coded())
    model.says(reads(None))
    pupil = project.load("b.csv", coded(without=[6], first=6))
    assert (pupil.matched_by, pupil.template, model.chats) == ("score", "bank_transaction", [])
    for job in (teacher, pupil):
        reverting.revert(project.home, job.id)
    assert project.load("c.csv", coded(without=[6], first=12)).template is None


def test_a_failure_is_remembered_for_the_batch(project, model):
    model.says(Raw(500, {}))
    for n in range(5):
        project.write(f"{n}.csv", stock_list(first=5 * n))
    assert {job.status for job in project.clean()} == {"SUCCESS"}
    assert len(model.chats) == 2


def write_layouts(project, count):
    for n in range(count):
        header, *rows = stock_list()
        project.write(f"{n}.csv", [[f"{label}{n}" for label in header], *rows])


def test_different_layouts_are_asked_three_at_a_time(project, model):
    three, seats = threading.Barrier(3, timeout=60), threading.BoundedSemaphore(3)

    def answer(prompt):
        assert seats.acquire(blocking=False)
        three.wait()
        seats.release()
        return {"template": 0}

    model.says(answer)
    write_layouts(project, 6)
    assert [(job.llm_calls, job.llm_tokens) for job in project.clean()] == [(1, 800)] * 6


def test_a_batch_stops_calling_a_server_that_keeps_failing(project, model, configure):
    configure(model_concurrency=1)
    model.says(Raw(503, {}))
    write_layouts(project, 8)
    assert {job.status for job in project.clean()} == {"SUCCESS"}
    assert len(model.chats) == 6


def test_a_wide_sheet_and_a_large_library_stay_within_the_tokens(project, model):
    [bank] = [template for template in templates.builtin() if template.name == "bank_transaction"]
    small = [
        bank.model_copy(update={"name": f"copy_{n}", "label_en": "Copy", "fields": bank.fields[:3]}) for n in range(30)
    ]
    with project.home.write() as db:
        for template in small:
            templates.save(db, template)
    title, account, header, *rows = coded()
    header += [f"其他交易信息备注说明{n}" for n in range(243)]
    rows = [[*row, *(f"{n * at}-批{'次' * (n % 5)}.{at}" for n in range(243))] for at, row in enumerate(rows)]
    model.says(reads(BANK, PINYIN, FIELDS))
    judged(project, [title, account, header, *rows])
    assert len(model.chats) == 2
    assert sum(estimate(chat) + REPLY_TOKENS for chat in model.chats) <= JOB_TOKENS
    assert len(section(model.chats[0][-1]["content"], "Templates")) <= 12


def test_no_call_is_made_that_could_pass_the_tokens_that_the_server_counts(project, model):
    def answer(prompt):
        reply = completion(json.dumps(reads(BANK, PINYIN, FIELDS)(prompt)))
        reply.body["usage"]["total_tokens"] = 3200
        return reply

    model.says(answer)
    job = judged(project, coded())
    assert (job.status, job.llm_calls, job.llm_tokens) == ("NEED_REVIEW", 1, 3200)


WEAK = ["交易日期", "交易时间", "ZCJE", "SRJE", "账户余额", "对方户名", "摘要"]


@pytest.mark.parametrize(
    ("header", "repair", "wrong_replies", "calls", "template"),
    [
        (WEAK, False, 1, 1, None),
        (WEAK, True, 1, 3, "bank_transaction"),
        (WEAK, True, 2, 4, "bank_transaction"),
        (WEAK, True, 3, 3, None),
        (NUMBERED, True, 1, 1, None),
    ],
)
def test_repair_feeds_the_report_back_twice_at_most_and_for_weak_matches_only(
    project, model, configure, header, repair, wrong_replies, calls, template
):
    configure(model_repair=repair)
    model.says(*[reads(BANK, header, SWAPPED)] * wrong_replies, reads(BANK, header, FIELDS))
    job = judged(project, coded(header))
    assert (job.llm_calls, job.template) == (calls, template)
    assert calls == 1 or "amount means something else" in model.chats[1][0]["content"]
