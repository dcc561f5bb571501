import pyromark
import pytest

pytestmark = pytest.mark.usefixtures("retriever")

ANSWER = "To trust a private certificate, pass the [flag](x.md):\n\n```sh\ntool --system-certs\n```"
FILES = {
    "tls.md": f"# TLS\n\nAbout security.\n\n## Private roots\n\n{ANSWER}\n\n## Ciphers\n\nNone.",
    "install.md": "# Install\n\nRun the installer, then restart your shell.",
}


async def test_ask_quotes_the_passage_exactly_and_cites_its_section(serve):
    call = await serve(FILES)
    asked = await call("ask", question="How can I make it trust my company's certificate?")
    [source] = asked["sources"]
    assert (asked["found"], source["id"], source["quote"]) == (True, "docs://tls", ANSWER)
    assert asked["answer"] == f"[1] TLS › Private roots (/tls#private-roots)\n\n{ANSWER}"
    assert (await call("read", id=source["url"]))["id"] == "docs://tls"


async def test_ask_says_when_the_docs_do_not_cover_the_question(serve):
    call = await serve(FILES)
    asked = await call("ask", question="How long should I run to train for a marathon in spring?")
    assert (asked["found"], asked["sources"]) == (False, [])
    assert "does not seem to cover" in asked["answer"]


@pytest.mark.parametrize("filler", ["", "再试一次 "])
async def test_an_answer_fills_its_limit_and_never_passes_it(serve, filler):
    def text(n):
        return "\n\n".join(
            f"Retry {n}.{k} times, then stop{n}x{k}. {filler}" * 9 for k in range(30)
        )

    files = {f"{n}.md": f"# {'Title ' * 90}\n\n{text(n)}" for n in range(8)}
    call = await serve(files)
    for limit in 1000, None, 32_000:
        asked = await call("ask", question="retry times", **{"maxChars": limit} if limit else {})
        assert (limit or 8000) - 1400 < len(asked["answer"]) <= (limit or 8000)
        assert asked["sources"]
        assert all(source["quote"] in files[source["sourcePath"]] for source in asked["sources"])


async def test_quotes_come_by_page_and_in_each_pages_own_order(serve):
    pump = "# Pump\n\n## One\n\nIt has a valve.\n\n## Two\n\nBleed the valve, and bleed it again."
    call = await serve({"pump.md": pump, "tap.md": "# Tap\n\nTo bleed it, open the valve."})
    asked = await call("ask", question="bleed the pump valve")
    assert [source["url"] for source in asked["sources"]] == ["/pump#one", "/pump#two", "/tap#tap"]


@pytest.mark.parametrize(
    "rest",
    [
        "".join(f"- `option_{n}`: sets stage {n} of the cycle.\n" for n in range(99)),
        "".join(f"- `option_{n}`\n\n  Sets stage {n} of the cycle.\n\n" for n in range(99)),
        "".join(f"`option_{n}`\n: Sets stage {n} of the cycle.\n\n" for n in range(99)),
        "```py\n" + "".join(f"step({n})  # of the cycle\n\n" for n in range(150)) + "```",
    ],
    ids=["tight", "loose", "terms", "listing"],
)
async def test_a_list_or_a_listing_is_quoted_to_its_end(serve, rest):
    after = "Unrelated words follow here. " * 40
    call = await serve(
        {"a.md": f"# A\n\n## Firing\n\nIgnite the burner with:\n\n{rest}\n\n{after}"}
    )
    [source] = (await call("ask", question="ignite the burner"))["sources"]
    assert source["quote"] == f"Ignite the burner with:\n\n{rest.strip()}"


async def test_a_heading_that_says_just_what_is_asked_comes_first(serve):
    call = await serve(
        {
            "setup.md": "# Setup\n\n## Uninstallation\n\nDelete the folder, and then its cache.",
            "pip.md": "# Pip\n\n## Uninstalling a package\n\nRun it.",
        }
    )
    asked = await call("ask", question="How do I uninstall it?")
    assert asked["sources"][0]["url"] == "/setup#uninstallation"


async def test_a_row_comes_with_its_header_and_without_padding(serve):
    rows = "".join(
        f"| stage_{n}     | {n} | Controls stage {n} of the cycle |\n" for n in range(99)
    )
    header = "| Name        | Max | Meaning |\n|-------------|---|---|"
    table = f"{header}\n{rows}| purgewait | 90 | `a  b` |"
    call = await serve({"pump.md": f"# Pump\n\n{table}\n\nThe end."})
    asked = await call("ask", question="purgewait")
    assert asked["answer"].splitlines()[2:4] == ["| Name | Max | Meaning |", "|---|---|---|"]
    assert "| purgewait | 90 | `a  b` |" in asked["answer"]
    assert "| stage_0 " not in asked["answer"]
    assert asked["sources"][0]["quote"] in f"{table}\n\nThe end."


@pytest.mark.parametrize("word", ["brake_on", "midpoint", "drum_lock"])
@pytest.mark.parametrize(("lead", "margin"), [("", ""), ("1. ", "   "), ("> ", "> ")])
async def test_part_of_a_code_block_has_its_fences_and_introduction(serve, word, lead, margin):
    settings = [f"setting_{n} = {n}  # tune the stage" for n in range(90)]
    lines = ["", "````toml", "brake_on = 1", *settings, "midpoint = 2", *settings, "drum_lock = 3"]
    code = "".join(f"{margin}{line}\n" for line in [*lines, "````"])
    call = await serve({"winch.md": f"# Winch\n\n{lead}Write this file:\n{code}\nDone."})
    answer = (await call("ask", question=word, maxChars=2000))["answer"]
    html = pyromark.html(f"{answer}\n\nAfterwards.")
    before, _, inside = html.partition('<code class="language-toml">')
    assert "Write this file:" in before
    assert word in inside.partition("</code>")[0]
    assert "…\n" in inside
    assert html.endswith("<p>Afterwards.</p>\n")


async def test_code_in_a_tab_is_not_left_indented(serve):
    text = "Filler about other things. " * 44
    tab = f'=== "Linux"\n\n    {text}\n\n    Start it:\n\n    ```sh\n    hoist --up\n    ```\n'
    call = await serve({"a.md": f"# A\n\n{tab}"})
    assert "\n```sh\nhoist --up\n```" in (await call("ask", question="hoist --up"))["answer"]


async def test_a_passage_that_announces_a_list_brings_it(serve):
    about, items = "A path is checked before use. " * 38, "- `exists`: it must be there.\n" * 9
    call = await serve({"api.md": f"# API\n\n## Path\n\n{about}\n\n**Parameters**\n\n{items}"})
    [source] = (await call("ask", question="how is a path checked?"))["sources"]
    assert source["quote"].endswith(f"**Parameters**\n\n{items.strip()}")


@pytest.mark.parametrize("site", [None, "https://example.org/manual"])
async def test_links_in_an_answer_work_away_from_the_page(serve, site):
    text = "Oil the [gear](../gear.md#teeth), [axle][a], [rim][] and [hub](#hub).<style></style>"
    ending = "## Hub\n\nRound.\n\n[a]: ../gear.md\n[rim]: https://example.com/rim"
    files = {"care/oil.md": f"# Oil\n\n{text}\n\n{ending}", "gear.md": "# Gear\n\n## Teeth"}
    call = await serve(files, public_url="https://example.net", site_url=site)
    asked, base = await call("ask", question="oil the axle"), site or "https://example.net"
    assert asked["sources"][0]["quote"] == text
    assert asked["answer"].splitlines()[2] == (
        f"Oil the [gear]({base}/gear#teeth), [axle]({base}/gear), "
        f"[rim](https://example.com/rim) and [hub]({base}/care/oil#hub)."
    )


async def test_a_quote_does_not_repeat_the_addresses_of_its_links(serve):
    call = await serve({"a.md": "# A\n\nOil the [axle][1].\n\n[1]: https://example.com/axle\n"})
    answer = (await call("ask", question="oil"))["answer"]
    assert answer == "[1] A (/a#a)\n\nOil the [axle](https://example.com/axle)."


async def test_a_passage_that_two_pages_share_is_quoted_once(serve):
    text = "".join(f"The valve {n} opens slowly. " for n in range(20))
    files = {"a.md": f"# A\n\n{text}[See](b.md).", "b.md": f"# B\n\n{text}[See](a.md) also."}
    assert len((await (await serve(files))("ask", question="valve"))["sources"]) == 1


async def test_a_fence_that_the_page_leaves_open_is_closed(serve):
    call = await serve({"a.md": "# A\n\nRun:\n\n```sh\nhoist --up\n"})
    assert (await call("ask", question="hoist"))["answer"].endswith("```sh\nhoist --up\n```")
