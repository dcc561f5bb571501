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


async def test_an_answer_never_passes_its_limit(serve):
    files = {f"{n}.md": f"# {'Title ' * 90}\n\n" + f"Retry {n} times. " * 400 for n in range(8)}
    asked = await (await serve(files))("ask", question="retry times")
    assert 2000 < len(asked["answer"]) <= 3000
    assert all(source["quote"] in files[source["sourcePath"]] for source in asked["sources"])
