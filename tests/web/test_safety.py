"""The guards, tried inside this process on the app itself."""

import pytest

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.settings import Settings
from aiclean_dagster.store.home import Home
from aiclean_dagster.web.security import check_bind
from tests.project import statement
from tests.web.visiting import MARKUP, SQL, bank_rows, client_of, document, hostile_project, node_of, ok, words

TOKEN = "a-long-enough-secret"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_no_token(host):
    assert check_bind(host, Settings()) is None


@pytest.mark.parametrize("token", [None, "short"])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "cases.example"])
def test_any_other_address_needs_a_long_token(host, token):
    with pytest.raises(Refusal, match="AICLEAN_TOKEN"):
        check_bind(host, Settings(token=token))
    check_bind(host, Settings(token=TOKEN))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "["},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert client.post("/aiClean/revert?jobId=1", headers=headers).status_code == 403


def test_the_pages_own_requests_and_links_from_elsewhere_pass(client):
    ok(client.get("/aiClean/jobs", headers={"Origin": "http://127.0.0.1", "Sec-Fetch-Site": "same-origin"}))
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}).status_code == 200


def test_without_a_token_another_machine_is_refused_whatever_host_it_names(project):
    assert client_of(project.home, client=("192.0.2.7", 50000)).get("/aiClean/jobs").status_code == 403


def test_with_a_token_every_route_asks_for_it():
    client = client_of(Home(Settings(token=TOKEN)))
    calls = [(method, path) for path, methods in client.app.openapi()["paths"].items() for method in methods]
    for method, path in [*calls, ("get", "/"), ("get", "/openapi.json"), ("get", "/jobs/1")]:
        assert client.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401, path
    ok(client.get("/aiClean/jobs", headers={"Authorization": f"Bearer {TOKEN}"}))


def test_with_a_token_only_addresses_and_allowed_names_are_served():
    client = client_of(Home(Settings(token=TOKEN, allowed_hosts="Cases.example, b.example")))
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    hosts = ("192.0.2.7:8000", "cases.example", "other.example")
    assert [client.get("/aiClean/jobs", headers={"Host": host}).status_code for host in hosts] == [200, 200, 403]


def test_a_browser_signs_in_once_and_returns_to_its_page():
    client = client_of(Home(Settings(token=TOKEN)), headers={"Accept": "text/html"})
    login = client.get("/files?case=x").url
    assert login.path == "/login"
    assert client.post(login, data={"token": "wrong"}).status_code == 401
    assert str(client.post(login, data={"token": TOKEN}).url).endswith("/files?case=x")
    assert TOKEN not in str(dict(client.cookies))
    elsewhere = client.post("/login?then=//other.example", data={"token": TOKEN}, follow_redirects=False)
    assert elsewhere.headers["location"] == "/"


def test_every_reply_forbids_inline_and_foreign_scripts(client):
    for url in ("/", "/docs", "/aiClean/jobs", "/nothing", "/static/page.js"):
        policy = client.get(url).headers["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing():
    home = Home(Settings(upload_limit_mb=1))
    client, head = client_of(home), b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
    assert client.post("/aiClean/submit", files={"files": ("a.csv", b"x" * 2**20)}).status_code == 413
    unmeasured = iter([head, b"x" * 2**20, b"\r\n--b--\r\n"])
    reply = client.post(
        "/aiClean/submit", content=unmeasured, headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    assert reply.status_code == 413
    assert not list(home.folder("tmp").iterdir()) and not home.files.hashes()


def test_a_files_name_is_a_label_and_never_a_place(client, project, tmp_path):
    names = ["../../../../up.csv", str(tmp_path / "absolute.csv"), "..", '"quoted".csv', "名" * 300 + ".csv"]
    contents = [project.write("a.csv", statement(first=n)).read_bytes() for n in range(len(names))]
    jobs = ok(client.post("/aiClean/submit", files=[("files", pair) for pair in zip(names, contents, strict=True)]))
    assert [(job["file"], job["status"]) for job in jobs["jobs"]] == [(name, "PENDING") for name in names]
    assert {path.name for path in tmp_path.rglob("*.csv")} == {"a.csv"}


@pytest.mark.parametrize(
    "url", ["/govern/tree?case=../x", "/aiClean/export?table=../x", "/aiClean/export?table=t&format=/x"]
)
def test_no_request_names_a_path(client, url):
    assert client.get(url).status_code in (400, 422)


def test_markup_and_sql_stay_text_on_every_page(client, project):
    stock, bank = hostile_project(project)
    table, node = stock.table_name, node_of(client, stock.table_name)
    ok(client.patch(f"/aiClean/templates/{table}", json={"label": MARKUP + SQL}))
    urls = ["/jobs", "/files", "/data", f"/data?node={node}", "/templates", f"/templates/{table}"]
    urls += [
        f"/batches/{stock.batch_id}",
        *(f"/{page}/{job.id}" for page in ("jobs", "review") for job in (stock, bank)),
    ]
    for url in urls:
        page = document(client, url)
        assert MARKUP in page.text_content() and SQL in page.text_content(), url
        assert not page.xpath("//main//img | //body//script | //*[@onerror] | //main//i | //header//b"), url
    assert "<b>x<b>'); --" in words(client, "/jobs")
    assert not document(client, "/data", node=node, search=MARKUP).xpath("//*[@onerror]")
    assert ok(client.get("/aiClean/data/page", params={"aiTemplateId": -node, "search": SQL}))["total"] == 5
    assert bank_rows(client, search=MARKUP)["rows"][0]["counterparty_name"] == MARKUP
    assert ok(client.get("/aiClean/jobs", params={"search": SQL}))["total"] == 2
    for key in ("orderKey", "searchKey"):
        refused = client.get("/aiClean/data/page", params={"aiTemplateId": -node, key: SQL})
        assert refused.status_code == 400 and "has no field" in refused.json()["error"]
    assert project.count("ai_receipt") == 2
