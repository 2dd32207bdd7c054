"""What a model's word is worth: it may speed a sheet up, and it can never make a result wrong."""

import json
from decimal import Decimal

import pytest

from aiclean_dagster.pipeline import review
from tests.llm.scripted import BANK, FIELDS, NUMBERED, PINYIN, SWAPPED, coded, codes, judged, reads, section
from tests.project import statement, stock_list

ROWS = "SELECT trade_time, amount, direction, balance FROM bank_transaction ORDER BY row_no"


def without_balance(items):
    return [item for n, item in enumerate(items) if n != 4]


@pytest.mark.parametrize("header", [PINYIN, NUMBERED])
def test_a_reading_that_the_file_bears_out_loads_the_rows_of_the_plain_file(project, model, header):
    project.load("plain.csv", statement(), case="plain")
    model.says(reads(BANK, header, FIELDS))
    job = project.load("coded.csv", coded(header))
    assert (job.status, job.exit, job.matched_by, job.table_name) == ("SUCCESS", "A", "llm", "bank_transaction")
    assert project.sql(ROWS) == project.sql(ROWS, case="plain")
    assert (job.model, job.llm_calls, job.llm_tokens, len(model.chats)) == ("openai/scripted", 2, 1600, 2)
    assert job.llm_seconds > 0


def test_the_second_question_moves_every_column_and_candidate(project, model):
    model.says(reads(BANK, PINYIN, FIELDS))
    judged(project, coded())
    for name in ("Columns", "Templates"):
        first, second = (section(chat[-1]["content"], name) for chat in model.chats)
        assert first.keys() == second.keys()
        assert all(first[item] != second[item] for item in first)


def test_columns_that_only_the_model_vouches_for_stay_in_extra(project, model):
    model.says(reads(BANK, NUMBERED, [*FIELDS[:5], "summary", "counterparty_name"]))
    job = project.load("a.csv", coded(NUMBERED))
    [(name, summary, extra)] = project.sql("SELECT counterparty_name, summary, extra FROM bank_transaction LIMIT 1")
    assert (name, summary, json.loads(extra)) == (None, None, {"字段6": "商户0", "字段7": "转账"})
    assert "model_unconfirmed" in codes(job)


def test_a_confident_swap_of_debit_and_credit_with_no_balance_waits_for_a_person(project, model):
    model.says(reads(BANK, without_balance(NUMBERED), without_balance(SWAPPED)))
    job = project.load("a.csv", coded(NUMBERED, without=[4]))
    assert (job.status, job.question.code, len(model.chats)) == ("NEED_REVIEW", "model_proposal", 2)
    assert "字段3 → amount (in)" in job.question.options[0].label.en
    assert project.tree() == {}


def test_a_person_can_approve_the_proposal_and_is_not_asked_again(project, model):
    model.says(reads(BANK, without_balance(NUMBERED), without_balance(FIELDS)))
    job = project.load("a.csv", coded(NUMBERED, without=[4]))
    approved = review.decide(project.home, job.id, job.question.options[0].decision)
    assert (approved.status, approved.table_name) == ("SUCCESS", "bank_transaction")
    assert project.sql(ROWS)[0][1:3] == (Decimal("100.25"), "in")
    assert project.load("b.csv", coded(NUMBERED, without=[4], first=6)).matched_by == "fingerprint"
    assert len(model.chats) == 2


@pytest.mark.parametrize(
    ("header", "fields", "without"),
    [
        pytest.param(NUMBERED, SWAPPED, [], id="swap against the balance"),
        pytest.param(PINYIN, SWAPPED, [4], id="swap against the headers"),
        pytest.param(PINYIN, [*FIELDS[:2], "", "", "amount", "", ""], [], id="balance as amount"),
        pytest.param(NUMBERED, [*FIELDS[:2], "", "", "amount", "", ""], [], id="balance as amount, by arithmetic"),
        pytest.param(PINYIN, [*FIELDS[:2], "amount", "", *FIELDS[4:]], [], id="one side as the whole amount"),
        pytest.param(NUMBERED, ["", "", *FIELDS[2:5], "trade_time", ""], [], id="names as dates"),
        pytest.param(NUMBERED, ["", "", *FIELDS[2:]], [], id="no date at all"),
    ],
)
def test_a_reading_that_the_file_contradicts_is_set_aside(project, model, header, fields, without):
    model.says(reads(BANK, *([one for n, one in enumerate(items) if n not in without] for items in (header, fields))))
    job = judged(project, coded(header, without=without))
    assert (job.status, job.template, len(model.chats)) == ("SUCCESS", None, 1)
    assert "model_overruled" in codes(job)


@pytest.mark.parametrize(
    ("title", "header", "status"),
    [
        ("三月工资表", ["F1", "F2", "F3", "F4", "F5"], "SUCCESS"),
        ("", ["RQ", "XM", "ZH", "SFGZ", "LJ"], "SUCCESS"),
        ("银行", ["F1", "F2", "F3", "F4", "F5"], "NEED_REVIEW"),
    ],
)
def test_a_payroll_never_becomes_a_statement_even_with_a_running_total(project, model, title, header, status):
    rows = [
        [f"2024-03-2{n}", f"员工{n}", f"622202020000123456{n}", "4100.50", f"{4100.5 * n:.2f}"] for n in range(1, 8)
    ]
    model.says(reads(BANK, header, ["trade_time", "counterparty_name", "counterparty_account", "amount", "balance"]))
    job = judged(project, [[title], header, *rows])
    assert (job.status, job.template) == (status, None)


def test_a_cards_balance_may_be_debt_and_so_proves_no_sides(project, model):
    model.says(reads(BANK, NUMBERED, FIELDS))
    assert judged(project, [["信用卡账单"], *coded(NUMBERED)[1:]]).status == "NEED_REVIEW"


@pytest.mark.parametrize("header", [PINYIN, NUMBERED])
def test_a_unit_that_the_file_states_is_applied_though_the_model_misses_it(project, model, header):
    model.says(reads(BANK, header, FIELDS))
    title, *rest = coded(header)
    job = judged(project, [title, ["单位：万元"], *rest])
    assert {report.field: report.scale for report in job.reports}["amount"] == 10_000


def test_a_balance_alone_does_not_tell_a_statement_from_a_cash_book(project, model):
    model.says(reads(BANK, NUMBERED, FIELDS))
    assert judged(project, coded(NUMBERED)[2:]).status == "NEED_REVIEW"


@pytest.mark.parametrize("header", [["BFHM", "DFHM", "THSJ", "THSC"], ["F1", "F2", "F3", "F4"]])
def test_the_own_number_is_never_loaded_as_the_peer(project, model, header):
    rows = [["19900000001", f"1990000123{n}", f"2024-03-2{n} 10:00:00", 30 + n] for n in range(6)]
    model.says(reads("Call records", header, ["peer_number", "own_number", "call_time", "duration_seconds"]))
    assert judged(project, [["通话详单"], header, *rows]).template is None
    assert model.chats


def test_two_calls_that_disagree_on_a_column_go_to_review_with_both_readings(project, model):
    model.says(reads(BANK, PINYIN, FIELDS), reads(BANK, PINYIN, [*FIELDS[:6], "remark"]))
    job = project.load("a.csv", coded())
    first, second, own = (option.decision for option in job.question.options)
    assert (first.bindings[-1].field, second.bindings[-1].field, own.template) == ("summary", "remark", "own_table")
    assert project.tree() == {}


def test_two_calls_that_disagree_on_the_template_count_for_nothing(project, model):
    model.says(reads(BANK, PINYIN, FIELDS), reads(None))
    job = judged(project, coded())
    assert (job.status, job.template) == ("SUCCESS", None)


def test_amounts_are_rescaled_only_once_a_person_agrees(project, model):
    model.says(reads(BANK, PINYIN, FIELDS, unit="ten_thousand"))
    job = project.load("a.csv", coded())
    assert [option.decision.answers.unit for option in job.question.options] == ["万元", None, None]
    review.decide(project.home, job.id, job.question.options[0].decision)
    assert project.sql(ROWS)[0][1] == 1_002_500


@pytest.mark.parametrize(("printed", "loaded"), [("AB 12 CD", "AB12CD"), ("A100234 B200567", "A100234 B200567")])
def test_spaces_are_removed_only_between_the_groups_of_an_identifier(project, model, printed, loaded):
    def spaced(first):
        title, account, header, *rows = coded(first=first)
        return [title, account, [*header, "DFZH"], *([*row[:5], "商 户", row[6], printed] for row in rows)]

    def answer(prompt):
        reply = reads(BANK, [*PINYIN, "DFZH"], [*FIELDS, "counterparty_account"])(prompt)
        return reply | {"hints": [[column, "REMOVE_SPACE"] for column, *_ in reply["columns"]]}

    model.says(answer)
    project.load("a.csv", spaced(0))
    assert project.load("b.csv", spaced(6)).matched_by == "fingerprint"
    found = project.sql("SELECT DISTINCT counterparty_name, counterparty_account FROM bank_transaction")
    assert found == [("商 户", loaded)]


def test_a_row_that_the_model_calls_no_data_is_left_out_only_by_a_person(project, model):
    model.says(reads(None, not_data=[1]))
    job = project.load("a.csv", [*stock_list(8), ["另见附页", "甲库", "若干", "面议"]])
    assert (job.status, job.question.code) == ("NEED_REVIEW", "model_rows")
    drop, keep = (option.decision for option in job.question.options)
    assert review.decide(project.home, job.id, keep).rows_loaded == 9
    assert review.decide(project.home, job.id, drop).rows_loaded == 8
    assert len(model.chats) == 1


def test_another_header_row_is_put_to_a_person(project, model):
    model.says(reads(None, header_row=1), reads(None))
    header, *rows = stock_list(8)
    job = project.load("a.csv", [header, ["货品", "仓位", "件数", "7"], *rows])
    assert job.question.options[0].decision.region.header_rows == (2,)
    moved = review.decide(project.home, job.id, job.question.options[0].decision)
    assert (moved.rows_loaded, moved.reports[0].label) == (8, "货品")


def test_a_header_row_that_would_drop_data_rows_is_ignored(project, model):
    rows = stock_list(8)
    rows[3][2] = "若干"
    model.says(reads(None, header_row=1))
    job = judged(project, rows)
    assert section(model.chats[0][-1]["content"], "Odd rows")
    assert (job.status, job.rows_loaded) == ("SUCCESS", 8)


def test_a_new_table_takes_its_name_and_a_listed_category_from_the_model(project, model):
    model.says(
        lambda prompt: {"template": 0, "name": "库存清单", "category": section(prompt, "Categories")["资金-账户信息"]}
    )
    assert project.load("a.csv", stock_list()).exit == "B"
    stored = project.meta("SELECT label, category_l1, category_l2 FROM ai_clean_template")
    assert stored == [("库存清单", "资金", "账户信息")]


@pytest.mark.parametrize("name", ["<b>x</b>", "=1+1", "表" * 200, "某某清单"])
def test_a_name_that_is_not_a_plain_short_name_is_dropped(project, model, name):
    model.says(reads(None, name=name))
    assert judged(project, stock_list()).match.learned.label == "物料名称、存放仓库、库存数量"


def test_rows_never_join_an_earlier_table_on_the_models_word(project, model):
    first = project.load("a.csv", stock_list())
    model.says(reads("an earlier table"))
    second = project.load("b.csv", [["货号", "库存", "单价"], *(row[:1] + row[2:] for row in stock_list()[1:])])
    assert second.table_name != first.table_name
    assert "model_twin" in codes(second)
