"""What the Copy button gives, in a browser."""

import pytest
from playwright.sync_api import expect

from fanlight.gateway import Gateway, Settings
from support.browser import assert_accessible, visiting
from support.paths import write_files

SAME = None
BLOCKS = {
    "comments": ("console", "# Make it.\n$ init\n\n# Enter it.\n$ cd it", "init\ncd it"),
    "output like a comment": ("console", "$ compile\n# Generated\nruff==1", "compile"),
    "a prompted comment": ("console", "$ # it's fine\n$ ls\na", "# it's fine\nls"),
    "backslashes": ("sh", "$ run \\\n    --fast \\\n    now\nok", "run \\\n    --fast \\\n    now"),
    "second prompts": ("console", "$ run \\\n> --fast\nok", "run \\\n--fast"),
    "a redirection": ("console", "$ run \\\n> out.txt\nok", "run \\\n> out.txt"),
    "quoted output": ("console", "$ npm test\n> pkg@1 test", "npm test"),
    "a here-document": (
        "console",
        "$ cat <<'EOF' > a\n# it's\n\n$ b\nEOF\nwritten",
        "cat <<'EOF' > a\n# it's\n\n$ b\nEOF",
    ),
    "a prompted here-document": ("console", "$ cat <<E\n> a\n> E\na", "cat <<E\na\nE"),
    "a loop": (
        "console",
        "$ for x in a; do\n  if t; then echo done; fi\ndone\ndone",
        "for x in a; do\n  if t; then echo done; fi\ndone",
    ),
    "a case": ("console", "$ case $a in\nb) c;;\nesac\nd", "case $a in\nb) c;;\nesac"),
    "a function": ("console", "$ f() {\n  g\n}\n$ f\nh", "f() {\n  g\n}\nf"),
    "a pipe": ("console", "$ a |\n  b &&\n  c\nd", "a |\n  b &&\n  c"),
    "an open string": ("console", '$ py -c "\nprint(1)\n"\n1', 'py -c "\nprint(1)\n"'),
    "an apostrophe": ("console", "$ say it's\nok\n$ say it's", "say it's\nsay it's"),
    "longer prompts": ("console", "(venv) $ a\nb\nme@box:~/x$ c\n[root@box ~]# d", "a\nc\nd"),
    "root after su": ("console", "$ su\n# apt update\nHit", "su\napt update"),
    "root or a comment": ("console", "# apt update", SAME),
    "no prompt": ("console", "# Install.\npip install a", SAME),
    "a script": ("bash", "# Set up.\n$EDITOR a\necho '\n$ b'  ", SAME),
    "no language": ("", "$ a\nb", "a"),
    "powershell": ("powershell", "PS C:\\> a `\n  -b\nc", "a `\n  -b"),
    "python": ("python", ">>> def f():\n...     g()\n...\n>>> f()\n1", "def f():\n    g()\n\nf()"),
    "php": ("php", "$ a = 1;", SAME),
    "a makefile": ("make", "\na:\n\tb\n", SAME),
    "a diff": ("diff", "- a\n+ b", SAME),
    "changed lines": ("js", "a\nb // [!code --]\nc // d [!code ++]", "a\nc // d"),
    "several changed lines": ("py", "# [!code --:2]\na\nb\nc", "c"),
    "lines named by the fence": ("js del={1} ins={2}", "a\nb", "b"),
    "hidden lines": ("rust", "# fn main() {\n#[a]\n# }", "fn main() {\n#[a]\n}"),
    "magic comments": ("js", "// highlight-next-line\na\nb", "a\nb"),
}
TABS = '=== "Linux"\n\n    apt\n\n=== "Windows"\n\n    winget\n'


@pytest.fixture(scope="module")
def base(tmp_path_factory, client_of):
    blocks = (f"## {name}\n```{info}\n{code}\n```" for name, (info, code, _) in BLOCKS.items())
    files = {"index.md": "# Code\n\n" + "\n\n".join(blocks), "a.md": TABS, "b.md": TABS}
    docs = write_files(tmp_path_factory.mktemp("copying"), files)
    with client_of(Gateway(content=docs, settings=Settings(no_watch=True))) as client:
        yield str(client.base_url).rstrip("/")


def test_copy_gives_the_block_exactly_or_its_whole_commands(visit):
    with visit("/") as page:
        copied = {}
        for name, block in zip(BLOCKS, page.locator(".code").all(), strict=True):
            block.get_by_role("button").dispatch_event("click")
            expect(block.get_by_role("button")).to_have_text("Copied")
            copied[name] = page.evaluate("navigator.clipboard.readText()")
    assert copied == {name: copy or code for name, (_, code, copy) in BLOCKS.items()}


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_session_is_shown_whole_and_changed_lines_are_marked(browser, base, scheme):
    with visiting(browser, base, "/", color_scheme=scheme) as page:
        assert page.locator("#a-loop + .code code").text_content() == BLOCKS["a loop"][1] + "\n"
        lines = page.locator("#changed-lines + .code .line")
        assert lines.all_text_contents() == ["b\n", "c // d\n"]
        signs = "lines => lines.map((line) => getComputedStyle(line, '::before').content)"
        assert lines.evaluate_all(signs) == ['"−"', '"+"']
        assert_accessible(page)


def test_a_chosen_tab_stays_after_a_reload_and_on_other_pages(visit):
    with visit("/a") as page:
        page.get_by_role("tab", name="Windows").click()
        page.reload()
        expect(page.get_by_role("tabpanel")).to_have_text("winget")
        page.goto("/b")
        expect(page.get_by_role("tabpanel")).to_have_text("winget")
