"""A form in the playground, and an app under the official host bridge."""

import subprocess

import pytest
from playwright.sync_api import expect

from protocols.upstreams.kit import write_config
from support.browser import assert_accessible_in_both_themes, visiting
from support.paths import NODE, ROOT
from support.programs import missing
from support.servers import serve, serve_app

from . import desk


def test_the_playground_shows_a_form(browser, steps):
    with serve_app(desk.build()) as url, visiting(browser, url, "/-/playground#try-book") as page:
        form = page.locator("#try-book")
        form.get_by_role("button", name="Call").click()
        expect(form.locator(".status")).to_have_text("Input needed Who is coming?")
        assert_accessible_in_both_themes(page)
        form.get_by_label("name").fill("A")
        form.get_by_role("button", name="Answer").click()
        expect(form.locator(".status")).to_contain_text("at least 2 characters")
        form.get_by_label("name").fill("<b>Ann</b>")
        form.get_by_label("room").select_option("garden")
        form.get_by_label("seats").fill("2")
        form.get_by_label("seats").press("Enter")
        expect(form.locator(".outcome code")).to_have_text('"<b>Ann</b> x2"')
    assert steps() == ["before", "after"]


@pytest.fixture(scope="module")
def host_script():
    if not (esbuild := NODE / "node_modules/.bin/esbuild").exists():
        missing("run `npm install` in tests/node")
    return subprocess.check_output([esbuild, "--bundle", NODE / "app_host.mjs"], text=True)


def test_the_example_app_renders_and_calls_its_tool_also_through_a_relay(
    browser, host_script, tmp_path
):
    with serve("--app", "tally.app:gateway", "--no-code-mode", cwd=ROOT / "examples") as tally:
        servers = {"up": {"url": f"{tally.url}/mcp", "fanlight": {"public": True}}}
        path = write_config(tmp_path, mcpServers=servers)
        with serve("--upstreams", path, "--no-code-mode") as relay:
            for count, (server, name) in enumerate(
                [(tally, "show_votes"), (relay, "up_show_votes")]
            ):
                with browser.new_page() as page:
                    page.goto(f"{server.url}/-/health")
                    page.evaluate(host_script)
                    shown = page.evaluate(
                        "(given) => showApp(...given)", [f"{server.url}/mcp", name]
                    )
                    assert shown == {
                        "uri": "ui://tally/page.html",
                        "mimeType": "text/html;profile=mcp-app",
                        "meta": {"ui": {"prefersBorder": True}},
                    }
                    app = page.frame_locator("iframe")
                    app.get_by_role("button", name=f"tea: {count}").click()
                    expect(app.get_by_role("button").first).to_have_text(f"tea: {count + 1}")
