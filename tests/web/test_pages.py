import re
from pathlib import Path
from string import Formatter

from aiclean_dagster import web
from aiclean_dagster.domain.binding import Role
from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.domain.status import BatchStage, Exit, JobStatus, MatchedBy, TemplateStatus
from aiclean_dagster.domain.template import FieldType
from aiclean_dagster.web.language import catalogue
from tests.project import ambiguous_statement, statement, stock_list
from tests.web.visiting import document, words

WEB = Path(web.__file__).parent
SECTIONS = ["/", "/review", "/data", "/jobs", "/files", "/templates", "/dashboard", "/docs"]


def test_every_page_of_a_new_home_says_what_to_do(client):
    for url in SECTIONS:
        assert document(client, url).xpath("//main//h1")
    for url in ("/review", "/data", "/jobs", "/files", "/dashboard"):
        assert "Add files" in words(client, url) and "导入文件" in words(client, url, lang="zh")
        client.cookies.clear()


def test_every_page_and_every_link_on_it_opens(client, project):
    damaged = statement(150)
    damaged[20][0] = "不详"
    for name, rows in {"a.csv": damaged, "b.csv": ambiguous_statement(), "c.csv": stock_list()}.items():
        project.write(name, rows)
    project.write("d.xlsx", {"空": [], "说明": [["仅供参考"]]})
    (project.inbox / "e.xlsx").write_bytes(b"PK\x03\x04broken")
    project.clean()
    client.headers["Accept-Language"] = "zh"
    waiting, seen = set(SECTIONS), set()
    while waiting:
        url = waiting.pop()
        # One of each kind of address is enough.
        if (kind := re.sub(r"(orderKey|row|status|search)=[^&]*|&?case=\w+", r"\1", url)) not in seen:
            seen.add(kind)
            page = document(client, url)
            assert page.get("lang") == "zh-CN"
            links = [link.partition("#")[0] for link in page.xpath("//main//a/@href")]
            waiting |= {link for link in links if re.match(r"/(?!aiClean|openapi)", link) and link.count("&") < 3}
    assert {"/jobs/1", "/review/1", "/batches/1", "/templates/ai_t1?"} <= seen


def test_a_row_of_data_opens_its_source_row_beside_what_was_loaded(client, project):
    project.load("a.csv", statement(200))
    [link] = document(client, "/data", search="2024-08-01").xpath("//tbody//th/a/@href")
    before, after = (" ".join(row.itertext()).split() for row in document(client, link).find_class("marked"))
    assert before[:3] == after[:3] == ["131", "2024-08-01", "20:00:00"]


def test_a_field_is_hidden_until_some_file_fills_it(client, project):
    project.load("a.csv", statement(60))
    assert "Remark" not in document(client, "/data").find(".//thead").text_content()
    assert "Remark" in document(client, "/data", every_field=1).find(".//thead").text_content()
    title, account, header, row = statement(1, first=60)
    project.load("b.csv", [title, account, [*header, "备注"], [*row, "已核对"]])
    assert "Remark" in document(client, "/data").find(".//thead").text_content()
    assert "b.csv" in words(client, "/data", search="已核对")


def test_a_rejected_row_is_shown_with_its_reason_and_cells(client, project):
    rows = statement(150)
    rows[20][0] = "不详"
    page = document(client, f"/jobs/{project.load('a.csv', rows).id}")
    assert "不详" in page.get_element_by_id("rejected").text_content()
    assert page.xpath("//tr[contains(@class, 'rejected')]/th/text()") == ["21", "21"]


def test_a_learned_tables_unit_is_shown_with_its_figures(client, project):
    project.load("a.csv", [["库存表"], ["单位：万元"], *stock_list()])
    assert "万元" in words(client, "/data")


def test_the_page_says_when_cleaning_is_switched_off(client, project):
    assert "switched off" not in words(client, "/")
    project.meta("INSERT INTO ai_clean_switch (case_id) VALUES ('*')")
    assert "switched off" in words(client, "/")


def test_the_language_follows_the_browser_until_it_is_switched(client):
    client.headers["Accept-Language"] = "fr,zh-TW;q=0.9,en;q=0.8"
    assert [document(client, url).get("lang") for url in ("/", "/?lang=en", "/jobs")] == ["zh-CN", "en", "en"]


def test_a_page_that_names_no_case_shows_the_one_last_worked_in(client, project):
    project.load("a.csv", statement(), case="甲案")
    assert "a.csv" in words(client, "/files") and "a.csv" not in words(client, "/files", case="乙案")


def test_the_api_reference_lists_every_route_and_so_does_the_manual(client):
    shown, manual = words(client, "/docs"), (WEB.parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    for path in client.get("/openapi.json").json()["paths"]:
        assert path in shown and f"{path}`" in manual


def test_each_message_is_used_and_has_the_same_blanks_in_both_languages():
    sources = "".join(path.read_text(encoding="utf-8") for path in (*WEB.glob("*.py"), *WEB.glob("templates/*")))
    worded = set(re.findall(r"\bt\([\"']([\w.]+)", sources))
    assert worded <= catalogue().keys()
    sections = {key.partition(".")[0] for key in worded}
    for key, texts in catalogue().items():
        assert key.partition(".")[0] not in sections or re.search(rf"[\"']{re.escape(key)}[\"']", sources), key
        en, zh = ({name for _, name, _, _ in Formatter().parse(text) if name} for text in texts[:2])
        assert en == zh, key


def test_each_value_that_pages_name_has_a_message():
    named = {"status": [*JobStatus, *BatchStage, *TemplateStatus], "exit": Exit, "matched_by": MatchedBy}
    named |= {"role": RowRole, "type": FieldType, "part": set(Role) - {Role.VALUE}}
    assert {f"{section}.{value}" for section, values in named.items() for value in values} <= catalogue().keys()
