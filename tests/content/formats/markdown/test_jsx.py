import pytest

from fanlight.content.formats.markdown.portable import make_portable

DEEP = "{[\n\t{a: [{b: {c: () => 1}}]},\n\n\t{d: <b>it's</b>},\n]}"


@pytest.mark.parametrize(
    ("written", "portable"),
    [
        (f"<Preview\n\tconfig={DEEP}\n/>", ""),
        (f"<Preview rows={{[{'{a: 1},' * 3000}]}}>\nKept.\n</Preview>", "Kept."),
        (f"A <Tip {{...rest}} of={DEEP} n={{2}}>word</Tip>.", 'A <Tip n="2">word</Tip>.'),
        ("<td style={{a: 1}} title={'a={b}'}>", '<td title="a={b}">'),
        ("`<Tip of={a} />`", "`<Tip of={a} />`"),
    ],
    ids=["nested", "long", "inline", "html", "code"],
)
def test_a_component_loses_its_expressions_and_keeps_its_text(written, portable):
    assert make_portable(written, [], mdx=True).strip() == portable
