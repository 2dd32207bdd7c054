"""Damaged exports, from the file to the table."""

import json

import pytest

from aiclean_dagster.pipeline import review
from tests.project import statement


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("交易日期,收支,交易金额,余额,摘要", "2024-03-01,支出,4.50,10.00,甲", "2024-03-01,收入,1,234.56,10.00,甲"),
        ("交易日期,收支,交易金额,余额,摘要", "2024-03-01,支出,4.50,10.00,", "2024-03-01,收入,1,234.56,10.00,"),
        ("交易日期,收支,交易金额,摘要,备注", "2024-03-01,支出,4.50,甲,乙", "2024-03-01,收入,1,234.56,甲"),
        ("交易日期,摘要,备注,支出金额,收入金额", "2024-03-01,甲,,4.50,", "2024-03-01,甲,乙,,5.00,"),
    ],
)
def test_a_record_that_a_separator_shifted_is_rejected(project, header, good, bad):
    (path := project.inbox / "a.csv").write_text("\n".join([header, *[good] * 6, bad, *[good] * 6]), encoding="utf-8")
    [job] = project.clean(path)
    assert (job.rows_loaded, job.rows_rejected) == (12, 1)
    assert project.sql("SELECT sum(amount) FROM bank_transaction") == [(54,)]


def test_a_separator_after_the_figures_does_no_harm(project):
    rows = statement()
    rows[5].append("续")
    assert project.load("a.csv", rows).rows_loaded == 6


def test_an_account_that_lost_digits_is_kept_only_in_extra(project):
    accounts = ["对方账号", 6222020200001234567, "6222020200001234000", 622202020000120]
    rows = [[*row, account] for row, account in zip(statement(3)[2:], accounts, strict=True)]
    job = project.load("a.xlsx", rows)
    loaded = project.sql("SELECT counterparty_account, extra FROM bank_transaction ORDER BY row_no")
    assert loaded[0][0] is None and json.loads(loaded[0][1]) == {"对方账号": "6222020200001230000"}
    assert loaded[2][0] == "622202020000120" and "lost_digits" in [finding.code for finding in job.findings]


def test_a_person_may_load_the_readable_rows_of_one_file_only(project):
    def damaged(name, first):
        rows = statement(20, first=first)
        for row in rows[5:8]:
            row[0] = "2024-13-45"
        rows[10][4] = "1.2.3"
        return project.load(name, rows)

    held = damaged("a.csv", 0)
    job = review.decide(project.home, held.id, held.question.options[-1].decision)
    assert (job.status, job.rows_loaded, job.rows_rejected) == ("SUCCESS", 17, 3)
    assert project.sql("SELECT extra ->> '账户余额' FROM bank_transaction WHERE balance IS NULL") == [("1.2.3",)]
    assert damaged("b.csv", 20).status == "NEED_REVIEW"
