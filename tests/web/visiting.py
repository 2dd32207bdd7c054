"""Short ways to call the app, and sheets that only its tests need."""

from fastapi.testclient import TestClient
from lxml import html

from aiclean_dagster.web.app import create_app
from tests.project import statement

# Only ever printed in links.
DAGSTER_URL = "http://127.0.0.1:3000"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

MARKUP = "<img src=x onerror=alert(1)>\"'><script>alert(2)<"
SQL = "'); DROP TABLE ai_receipt; --\""


def client_of(home, **options):
    """It calls the app inside this process; no socket is opened."""
    options = {"base_url": "http://127.0.0.1", "client": ("127.0.0.1", 50000)} | options
    return TestClient(create_app(home, DAGSTER_URL), **options)


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def document(client, url, **parameters):
    reply = client.get(url, params=parameters or None, headers={"Accept": "text/html"})
    assert reply.status_code == 200, reply.text
    return html.fromstring(reply.text)


def words(client, url, **parameters):
    """The text of a page's main part."""
    return " ".join(document(client, url, **parameters).find(".//main").text_content().split())


def parts(*paths):
    return [("files", (path.name, path.read_bytes())) for path in paths]


def node_of(client, table, case="default"):
    nodes = ok(client.get("/govern/tree", params={"case": case}))
    return next(node["id"] for node in nodes if node["tableNameEn"] == table)


def bank_rows(client, **query):
    return ok(client.get("/govern/treeTablePage", params={"id": node_of(client, "bank_transaction"), **query}))


def hostile_project(project):
    """A learned table and a statement, with markup and SQL in their cells, headers, sheet names and file names."""
    stock = [[f"名称{MARKUP}", f"仓库{SQL}", "库存数量"], *([f"{MARKUP}{n}", SQL, 11 + n * 7] for n in range(5))]
    bank = statement()
    bank[3][5], bank[4][6] = MARKUP, SQL
    return project.clean(project.write(f"{MARKUP}{SQL}.xlsx", {"<b>x<b>'); --": stock, "<i>y": bank}))
