import csv
import io
import json
import threading
import zipfile
from contextlib import contextmanager

import openpyxl
import pytest

from aiclean_dagster.defs import partitions
from aiclean_dagster.defs.instance import open_instance
from aiclean_dagster.pipeline import overview, upload
from aiclean_dagster.pipeline.batch import Batch
from aiclean_dagster.store import sheets
from tests.project import ambiguous_statement, statement, stock_list
from tests.web.visiting import bank_rows, client_of, node_of, ok, parts, words


@contextmanager
def held_elsewhere(lock):
    """Another thread holds the lock, as a load would."""
    taken, done = threading.Event(), threading.Event()

    def hold():
        with lock:
            taken.set()
            done.wait()

    thread = threading.Thread(target=hold)
    thread.start()
    taken.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_an_upload_is_one_batch_that_can_be_followed_and_then_removed(client, project):
    files = [project.write("a.xlsx", statement()), project.write("b.csv", ambiguous_statement())]
    with zipfile.ZipFile(project.inbox / "c.zip", "w") as archive:
        archive.write(project.write("stock.csv", stock_list()), "inner/stock.csv")
    sent = [*parts(*files, project.inbox / "c.zip"), ("files", ("folder/notes.pdf", b"%PDF"))]
    with held_elsewhere(project.home.hold("案件一")):
        first = ok(client.post("/aiClean/smartClean?case=案件一", files=sent))
        again = ok(client.post("/aiClean/smartClean?case=案件一", files=sent))
        bare = ok(client.post("/aiClean/smartClean?case=案件一"))
        with project.home.read() as db:
            assert not sheets.waiting(db)
    assert (first["stage"], first["counts"]) == ("JUDGING", {"PENDING": 3, "SKIP": 1}) and first["run_id"]
    assert first["batch_id"] == again["batch_id"] == bare["batch_id"]

    stream = client.get("/aiClean/smartClean/events?case=案件一")
    events = [json.loads(line[5:]) for line in stream.text.splitlines() if line.startswith("data:")]
    assert stream.headers["content-type"].startswith("text/event-stream")
    assert events[-1] == ok(client.get("/aiClean/smartClean/status?case=案件一"))
    assert (events[-1]["stage"], events[-1]["counts"]) == ("PARTIAL", {"SUCCESS": 2, "NEED_REVIEW": 1, "SKIP": 1})
    jobs = ok(client.get("/aiClean/jobs?case=案件一"))["jobs"]
    assert {job["file"] for job in jobs} == {"a.xlsx", "b.csv", "c.zip/inner/stock.csv", "folder/notes.pdf"}
    assert events[-1]["need_review"] == [jobs[0]["job_id"]]
    assert f"/runs/{first['run_id']}" in client.get(f"/jobs/{jobs[0]['job_id']}").text

    stock = next(job for job in project.jobs("案件一") if job.file_name.endswith("stock.csv"))
    ok(client.delete("/aiClean/file", params={"fileId": stock.file_id}))
    assert project.tree("案件一") == {"bank_transaction": 6}
    with open_instance(project.home) as instance:
        assert len(instance.get_dynamic_partitions(partitions.SHEET)) == 2
        ok(client.delete("/aiClean/case?case=案件一"))
        assert not instance.get_dynamic_partitions(partitions.SHEET) + instance.get_dynamic_partitions(partitions.CASE)
    assert not project.home.files.hashes() and not project.home.case_path("案件一").exists()


def test_submitted_files_wait_until_they_are_cleaned(client, project):
    [job] = ok(client.post("/aiClean/submit", files=parts(project.write("a.csv", statement()))))["jobs"]
    assert job["status"] == "PENDING" and "One table waits to be cleaned" in words(client, "/")
    with upload.receiving(project.home) as nothing:
        upload.clean(project.home, "default", nothing, lambda home, batch_id: Batch(home, batch_id).run())
    assert project.tree() == {"bank_transaction": 6}
    assert client.post("/aiClean/smartClean").status_code == 404


def test_a_run_that_cannot_start_says_why_and_its_sheets_wait_again(project):
    def full_disk(home, batch_id):
        raise OSError("No space left on device")

    with upload.receiving(project.home) as received:
        received.keep("a.csv", project.write("a.csv", statement()))
        batch = overview.progress(project.home, "default", upload.clean(project.home, "default", received, full_disk))
    assert batch.stage == "FAILED" and "No space left" in batch.reason.en
    with project.home.read() as db:
        assert len(sheets.waiting(db)) == 1


def test_an_upload_with_nothing_to_clean_ends_at_once(client):
    batch = ok(client.post("/aiClean/smartClean", files={"files": ("broken.xlsx", b"PK\x03\x04broken")}))
    assert (batch["stage"], batch["counts"], batch["run_id"]) == ("PARTIAL", {"FAIL": 1}, None)
    assert "broken.xlsx" in words(client, f"/batches/{batch['batch_id']}")


def test_a_password_sent_with_the_files_opens_them(client, project):
    from msoffcrypto.format.ooxml import OOXMLFile

    locked = io.BytesIO()
    OOXMLFile(io.BytesIO(project.write("a.xlsx", statement(200)).read_bytes())).encrypt("口令 1", locked)
    files = {"files": ("a.xlsx", locked.getvalue())}
    [refused] = ok(client.post("/aiClean/submit", files=files))["jobs"]
    [taken] = ok(client.post("/aiClean/submit", files=files, data={"password": ["wrong", "口令 1"]}))["jobs"]
    assert (refused["status"], taken["status"]) == ("FAIL", "PENDING")


@pytest.mark.parametrize("kind", ["multipart/form-data; boundary=b", "multipart/form-data", "text/csv"])
def test_an_upload_that_is_cut_short_takes_nothing_in(client, project, kind):
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\na,b\n1,2\r\n'
    reply = client.post("/aiClean/submit", content=part * 2, headers={"Content-Type": kind})
    assert reply.status_code == 400 and not project.jobs()


def test_library_and_learned_tables_page_in_one_shape(either_project):
    client = client_of(either_project.home)
    bank, stock = either_project.load("a.csv", statement(7)), either_project.load("b.csv", stock_list())
    library = bank_rows(client, limit=3, page=3)
    learned = ok(client.get("/aiClean/data/page", params={"aiTemplateId": -node_of(client, stock.table_name)}))
    assert library.keys() == learned.keys()
    [row] = library["rows"]
    assert (library["total"], row["amount"], row["trade_time"]) == (7, "322.25", "2024-03-08T15:00:00")
    assert (row["ai_job_id"], row["file_name"], row["row_no"]) == (bank.id, "a.csv", 10)
    assert [column["label"] for column in learned["columns"]] == stock_list()[0]
    for url in ("/", "/jobs?search=A.", "/files?search=a.", "/templates?search=物料", f"/batches/{bank.batch_id}"):
        assert "Nothing matches" not in words(client, url)


def test_search_takes_text_amounts_dates_and_directions(client, project):
    project.load("a.csv", statement(7))
    other = project.load("b.csv", statement(2, account="6222020200007654321"))
    totals = {"商户3": 1, "322.250": 1, "322": 0, "5,100.25": 2, "2024-03": 9, "2024年3月2日": 2, "出": 4, "%": 0}
    totals |= {"2024/3/1 9:00": 2, "2024-13-45": 0, "7654321": 2, "9" * 60: 0}
    assert {search: bank_rows(client, search=search)["total"] for search in totals} == totals
    assert bank_rows(client, search="商户", searchKey="summary")["total"] == 0
    assert bank_rows(client, jobId=other.id)["total"] == 2


def test_evidence_gives_each_rows_role_and_each_columns_binding(client, project):
    job = project.load("a.csv", statement(70))
    found = ok(client.get("/aiClean/evidence", params={"jobId": job.id}))
    assert [row["role"] for row in found["rows"][2:4]] == ["header", "data"]
    assert {"field": "amount", "column": "c3", "role": "out"}.items() <= next(
        one for one in found["verdict"]["rule"]["bindings"] if one["column"] == "c3"
    ).items()
    later = ok(client.get("/aiClean/evidence", params={"jobId": job.id, "start": 72}))
    assert [row["row_no"] for row in later["rows"]] == [72, 73]
    assert ok(client.post("/aiClean/match", params={"jobId": job.id}))["match"]["template"] == "bank_transaction"


def test_a_busy_case_is_said_to_be_busy(client, project, monkeypatch):
    for module in ("api_data", "case_pages", "job_pages"):
        monkeypatch.setattr(f"aiclean_dagster.web.{module}.READ_WAIT_SECONDS", 0.05)
    monkeypatch.setattr("aiclean_dagster.web.api_jobs.WRITE_WAIT_SECONDS", 0.05)
    job = project.load("a.csv", statement())
    with held_elsewhere(project.home.hold("default")), held_elsewhere(project.home.lock("file", "default")):
        for reply in (client.get("/govern/tree"), client.post("/aiClean/revert", params={"jobId": job.id})):
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "3") and "busy" in reply.json()["error"]
        assert "The case is busy" in words(client, "/data")
        shown = words(client, f"/jobs/{job.id}")
        assert "is busy" in shown and "商户3" in shown
    assert ok(client.post("/aiClean/revert", params={"jobId": job.id}))["status"] == "REVERTED"


def test_an_export_downloads_with_labels_whole_identifiers_and_no_formula(client, project):
    rows = statement()
    rows[3][5] = "=1+1"
    project.load("a.csv", rows, case="案件")
    asked = {"case": "案件", "table": "bank_transaction", "lang": "zh"}
    reply = client.get("/aiClean/export", params=asked)
    head, first, *_ = openpyxl.load_workbook(io.BytesIO(reply.content)).active.iter_rows()
    assert "交易金额" in [cell.value for cell in head] and "attachment" in reply.headers["content-disposition"]
    assert {"6222020200001234567", "=1+1"} <= {cell.value for cell in first if cell.data_type == "s"}
    text = client.get("/aiClean/export", params=asked | {"format": "csv"}).content.decode("utf-8-sig")
    assert "'=1+1" in list(csv.reader(io.StringIO(text)))[1]
    assert not list(project.home.folder("tmp").iterdir())


def test_a_learned_template_is_renamed_refiled_taken_offline_and_exported(client, project):
    table = project.load("a.csv", stock_list()).table_name
    address, category = f"/aiClean/templates/{table}", ok(client.get("/aiClean/categories"))[0]
    ok(client.patch(address, json={"label": "库存", "category": category}))
    assert [node["tableNameCn"] for node in ok(client.get("/govern/tree"))] == [category, "库存"]
    ok(client.patch(address, json={"status": "OFFLINE"}))
    assert ok(client.get("/govern/tree")) == []
    imported = ok(client.post("/aiClean/templates", json={"text": client.get(address).text}))
    assert imported["name"] in [template["name"] for template in ok(client.get("/aiClean/templates"))["library"]]


def test_two_learned_tables_merge(client, project):
    into = project.load("a.csv", stock_list()).table_name
    source = project.load("b.csv", [["品名", "库房", "件数"], *(row[:3] for row in stock_list()[1:])]).table_name
    ok(client.post("/aiClean/merge", json={"source": source, "into": into, "same": {"品名": "物料名称"}}))
    assert project.tree() == {into: 10}
    assert len(ok(client.post(f"/aiClean/templates/{into}/rollback", json={"ver": 1}))["jobs"]) == 1
    assert project.tree() == {into: 5}


@pytest.mark.parametrize(
    ("url", "status", "said"),
    [
        ("/aiClean/evidence?jobId=7", 404, "任务 7 不存在"),
        ("/aiClean/evidence?jobId=99999999999999999999", 422, "jobId"),
        ("/aiClean/smartClean/events", 404, "还没有任何批次"),
        ("/govern/treeTablePage?id=1", 404, "尚未载入"),
        ("/govern/treeTablePage?id=1&limit=100000", 422, "limit"),
        ("/aiClean/nothing", 404, "该地址不存在"),
    ],
)
def test_an_error_is_json_in_the_callers_language(client, url, status, said):
    reply = client.get(url, headers={"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"})
    assert reply.status_code == status and said in reply.json()["error"]
