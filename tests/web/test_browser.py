"""The analyst's work, in Chromium."""

import re

from playwright.sync_api import expect

from tests.project import ambiguous_statement, statement, stock_list
from tests.web.visiting import MARKUP, SQL, hostile_project

expect.set_options(timeout=60_000)


def go(page, section):
    page.locator(".side nav").get_by_role("link", name=re.compile(f"^\\s*{section}")).click()


def add(page, chooser, path):
    go(page, "Add files")
    page.wait_for_load_state()
    page.get_by_label(chooser).set_input_files(path)


def confirm(page, button):
    page.get_by_role("main").get_by_role("button", name=button, exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name=button).click()


def test_a_question_is_answered_once_and_the_next_statement_loads_and_is_reverted(page, project):
    page.goto("/")
    add(page, "Choose files", project.write("april.csv", ambiguous_statement()))
    page.get_by_role("link", name="Answer 1 question").click()
    expect(page.get_by_role("heading", level=2).first).to_contain_text("03/04")
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(page.locator(".after")).to_be_hidden()
    page.get_by_role("radio", name=re.compile("April")).check()
    expect(page.get_by_role("status")).to_contain_text("2 rows would load")
    expect(page.get_by_label("Cleaned").last).to_contain_text("2024-04-03")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    go(page, "Data")
    count = page.get_by_role("navigation", name="The case’s tables").locator("a small")
    expect(count).to_have_text("2")

    add(page, "Choose files", project.write("may.csv", ambiguous_statement(month=5)))
    expect(page.get_by_role("heading", level=1)).to_contain_text("Done")
    page.get_by_role("link", name="See the data").click()
    expect(count).to_have_text("4")
    page.get_by_role("row", name="2024-05-03").first.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("may.csv")

    confirm(page, "Revert")
    expect(page.get_by_text("This job was reverted")).to_be_visible()
    go(page, "Data")
    expect(count).to_have_text("2")


def test_the_queue_is_worked_by_keyboard_and_an_answer_is_shared(page, project):
    for n in range(3):
        project.write(f"{n}.csv", ambiguous_statement(f"4012778{n}"))
    project.clean()
    page.goto("/review")
    page.keyboard.press("j")
    page.wait_for_url("**/review/2")
    page.get_by_role("checkbox", name="0.csv").check()
    page.keyboard.press("1")
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    page.keyboard.press("Control+Enter")
    page.wait_for_url("**/review/3")
    confirm(page, "Do not load")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert project.tree() == {"bank_transaction": 4}


def test_a_correction_is_previewed_at_each_change_and_replaces_the_rows(page, project):
    page.goto(f"/review/{project.load('a.csv', statement(80)).id}")
    verdict, cells = page.get_by_role("status"), page.get_by_role("textbox", name="Range")
    cells.fill("nonsense")
    cells.blur()
    expect(verdict).to_contain_text("is not a range")
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    cells.fill("A3:G73")
    cells.blur()
    expect(verdict).to_contain_text("70 rows would load")
    page.get_by_label("G 摘要").select_option("remark:value")
    expect(page.locator(".after thead")).to_contain_text("Remark")
    page.get_by_title("Next page").click()
    expect(page.locator("#sheet .pager")).to_contain_text("Rows 51–83")
    page.get_by_role("button", name="Approve").click()
    page.wait_for_url("**/jobs/2")
    assert project.sql("SELECT count(*), count(remark) FROM bank_transaction") == [(70, 70)]


def test_a_table_is_sorted_searched_exported_and_renamed(page, project):
    project.load("a.csv", stock_list(9))
    page.goto("/data")
    for _ in range(2):
        page.get_by_role("link", name=re.compile("^库存数量")).click()
    expect(page.locator("tbody tr").first).to_contain_text("物料3")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("2号库\n")
    expect(page.locator(".pager")).to_have_text("3 rows")
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Text (csv)").click()
    assert download.value.suggested_filename == "default-ai_t1.csv"
    page.get_by_role("link", name="Template", exact=True).click()
    page.get_by_role("textbox", name="Name", exact=True).fill("库存")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("库存 Online")
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("库存 已上线")


def test_markup_runs_nowhere_even_in_what_scripts_draw(page, project):
    _, bank = hostile_project(project)
    page.goto(f"/review/{bank.id}")
    page.get_by_label("Unit of money").select_option("万元")
    expect(page.locator(".after")).to_contain_text("1,002,500")
    expect(page.locator(".after")).to_contain_text(MARKUP)
    go(page, "Files")
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP + SQL)
    expect(page.locator("main img, dialog img")).to_have_count(0)
