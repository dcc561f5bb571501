import subprocess
import sys

import httpx
import httpx2
import pytest

from fanlight.capabilities import Failure, InvalidInput, contract
from fanlight.protocols.client import Client
from support.paths import ROOT, write_files
from support.servers import serve, serve_app

EXAMPLES = ROOT / "examples"


def test_the_shop_serves_its_typed_client():
    with serve("--app", "shop.app:gateway", cwd=EXAMPLES) as shop:
        command = [sys.executable, "-m", "shop.client", shop.url]
        assert subprocess.check_output(command, cwd=EXAMPLES, text=True).splitlines() == [
            "Lamp 4200",
            "missing: Z9",
            "Refund 200 cents on A1? Refunded 200",
        ]
        assert httpx.get(f"{shop.url}/api/get_order?order_id=A1").json()["cents"] == 4000


@pytest.fixture
def host(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from fastapi_host import app

    with serve_app(app) as url:
        yield url


def test_the_fastapi_host_keeps_its_routes_and_puts_the_cards_at_its_root(host):
    assert httpx.get(host).json() == {"shop": "open"}
    assert list(httpx.get(f"{host}/openapi.json").json()["paths"]) == ["/"]
    card = httpx.get(f"{host}/.well-known/agent-card.json").json()
    assert card["supportedInterfaces"][0]["url"] == f"{host}/agents/a2a"


async def test_the_client_returns_types_and_raises_what_the_gateway_sent(host):
    from shop.app import list_orders
    from shop.contracts import Status, refund

    @contract
    async def get_order(order_id: str) -> None:
        """An out-of-date contract, which declares no failure."""

    async with Client(f"{host}/agents/") as shop:
        assert [order.item for order in await shop.call(list_orders, Status.PAID)] == [
            "Lamp",
            "Desk",
        ]
        with pytest.raises(InvalidInput, match="cents: Input should be greater than 0"):
            await shop.call(refund, "A1", cents=0)
        with pytest.raises(Failure, match="NoSuchOrder: No order has that id"):
            await shop.call(get_order, "Z9")
    async with Client(host) as elsewhere:
        with pytest.raises(httpx2.HTTPStatusError):
            await elsewhere.call(list_orders)


MISUSE = """\
from shop.app import fetch_order
from shop.contracts import NoSuchOrder, get_order
from fanlight.capabilities import capability
from fanlight.protocols.client import Client

@capability(read_only=True)
def double(n: int) -> int:
    return n * 2

async def main(client: Client) -> None:
    cents: int = (await client.call(get_order, "A1")).cents + await client.call(double, 1)
    await client.call(get_order, order_id=1)  # wrong
    (await client.call(fetch_order, "A1")).colour  # wrong
    text: str = double(1)  # wrong
    capability(readonly=True)  # wrong
    NoSuchOrder("Try another.", order_id="A1")
    NoSuchOrder()  # wrong
"""


def test_mypy_strict_accepts_the_examples_and_finds_each_misuse(tmp_path):
    (tmp_path / "fanlight").mkdir()
    for folder in ("capabilities", "content", "discovery", "gateway", "protocols"):
        (tmp_path / "fanlight" / folder).symlink_to(ROOT / folder)
    write_files(tmp_path, {"misuse.py": MISUSE})
    for example in ("shop", "fastapi_host.py"):
        (tmp_path / example).symlink_to(EXAMPLES / example)
    command = [sys.executable, "-m", "mypy", "--strict", "-p", "shop", "-m", "fastapi_host"]
    command += ["-m", "misuse", "--follow-imports=silent", "--cache-dir", ROOT / ".mypy_cache"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = {line.partition(": error")[0] for line in report.splitlines() if ": error" in line}
    lines = enumerate(MISUSE.splitlines(), 1)
    assert errors == {f"misuse.py:{n}" for n, line in lines if line.endswith("# wrong")}, report


def test_the_support_desk_has_its_own_setting_hook_and_ask(tmp_path):
    flags = ["--app", "support_desk:gateway", "--support-email", "help@example.com"]
    log = tmp_path / "questions.jsonl"
    with serve("upstreams/docs", *flags, "--question-log", log, cwd=EXAMPLES) as desk:

        def ask(question):
            return httpx.post(f"{desk.url}/api/ask", json={"question": question}, timeout=60).json()

        assert ask("returns")["sources"][0]["routePath"] == "/returns"
        unanswered = "The docs do not say. Write to help@example.com."
        assert ask("zebra 4111 1111 1111 1111")["answer"] == unanswered
        page = httpx.get(f"{desk.url}/-/search", params={"q": "zebra", "ask": ""}).text
        assert "The docs do not say. Write to" in page
    assert "zebra [card]" in log.read_text()
