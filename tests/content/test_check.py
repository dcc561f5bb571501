FAULTY = {
    "index.md": '---\ntitle: A\n---\n\n!!! note\n\n    [a](gone.md) [b](b.md#no)\n\n--8<-- "p.md"',
    "b.md": '--8<-- "p.md"\n\n--8<-- "absent.md"',
    "p.md": "Text\n\n![](lost.png)",
    "binary.md": b"\0\1\2\xff\0\0",
    "lonely.md": "",
    "README.md": "[a](README.md) [b](/)",
}


def test_faults_are_reported_once_with_file_and_line(check):
    report = check(FAULTY)
    assert report.faulty
    assert report.as_text().splitlines() == [
        "b.md:3: broken include: absent.md",
        "binary.md: skipped: it is binary, not text",
        "index.md:7: broken anchor: b.md#no (b.md has no such anchor)",
        "index.md:7: broken link: gone.md",
        "p.md:3: broken link: lost.png",
        "README.md: warning: index.md takes the route /, so this is served at /README",
        "README.md: warning: orphan, no page links here",
        "lonely.md: warning: orphan, no page links here",
        "Checked 5 pages: 3 broken links, 1 broken anchor, 1 unreadable file, 2 orphans.",
    ]


def test_the_json_report_gives_each_target(check):
    checked = check(FAULTY)
    report = checked.as_json()
    assert (checked.faulty, report["orphans"]) == (True, ["README.md", "lonely.md"])
    assert report["brokenLinks"][0] == {
        "file": "index.md",
        "line": 7,
        "message": "broken link: gone.md",
        "target": "gone.md",
    }


def test_the_anchors_of_every_generator_are_accepted_and_orphans_are_no_fault(check):
    anchors = ["a--b", "a-b", "_2-fast", "use_1", "raw_id", "term", "^block", "top", "step-one"]
    target = (
        '## A & B\n## 2 fast\n## Use\n## Use\n<pre id="raw&#x5F;id">x</pre>\n\nTerm\n: Meaning\n\n'
        'Quoted ^block\n\n<Step title="Step one">x</Step>'
    )
    links = " ".join(f"[a](b.md#{anchor})" for anchor in anchors)
    report = check({"a.md": f"{links} [[b#A & B]]", "b.md": target})
    assert (report.faulty, report.broken_anchors, report.orphans) == (False, [], ["a.md"])


def test_a_component_that_is_sent_to_an_element_is_no_link(check):
    report = check({"index.md": '<Teleport to="body">x</Teleport> <Link to="gone">x</Link>'})
    assert [link.target for link in report.broken_links] == ["gone"]
