import pytest

from fanlight.capabilities.errors import SetupError
from support.pdf import pdf

SCAN = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
MANUAL = pdf(
    [
        (750, 24, "Kiln manual"),
        (700, 16, "Loading"),
        (670, 10, "Stack the shelves from the bottom, and leave a gap be-"),
        (658, 10, "tween the pots so that *heat* can pass."),
        (630, 10, "- Wear gloves"),
        (600, 10, "if hot:", "code"),
        (588, 10, "wait", "code", 74),
        (30, 8, "Kiln Works 1"),
    ],
    [(700, 10, "The walrus shelf holds forty mugs."), (30, 8, "Kiln Works 2")],
    [(700, 16, "Cooling"), (670, 10, "Keep the door shut."), (30, 8, "Kiln Works 3")],
)


def test_a_pdf_has_headings_and_page_numbers_and_no_running_feet(load):
    (page,) = load({"manual.pdf": MANUAL}, formats="pdf").pages
    assert (page.route_path, page.title) == ("/manual", "Kiln manual")
    assert page.text.split("\n\n") == [
        "## Loading {#page-1-loading}",
        '<a id="page-1"></a>[Page 1](manual.pdf#page=1)',
        r"Stack the shelves from the bottom, and leave a gap between the pots so that \*heat\* "
        "can pass.",
        "- Wear gloves",
        "```text\nif hot:\n    wait\n```",
        "### [Page 2](manual.pdf#page=2) {#page-2}",
        "The walrus shelf holds forty mugs.",
        "## Cooling {#page-3-cooling}",
        '<a id="page-3"></a>[Page 3](manual.pdf#page=3)',
        "Keep the door shut.\n",
    ]


def test_a_single_pdf_is_cited_by_its_page_and_can_be_downloaded(served, options_for):
    options = options_for({"manual.pdf": MANUAL})
    site = served(options.model_copy(update={"docs": options.docs / "manual.pdf"}))
    answer = site.call("ask", question="How many mugs does the walrus shelf hold?")
    assert answer["sources"][0]["url"].endswith("/#page-2")
    assert site.file("/manual.pdf") == MANUAL


def test_bookmarks_find_headings_that_are_set_like_the_text(load):
    pages = [[(700, 10, f"{n} {title}"), (670, 10, "Text.")] for n, title in ((4, "Up"), (9, "On"))]
    site = load({"a.pdf": pdf(*pages, bookmarks=[("Up", 0), ("On", 1)])}, formats="pdf")
    assert [entry.heading for entry in site.pages[0].outline] == ["4 Up", "9 On"]


def test_lines_in_columns_are_a_table(load):
    rows = (700, "Clay", "Cone"), (685, "red", "six"), (670, "white", "ten")
    page = [
        (y, 10, text, "text", x) for y, *row in rows for x, text in zip((50, 200), row, strict=True)
    ]
    text = load({"a.pdf": pdf(page)}, formats="pdf").pages[0].text
    assert text.endswith("| Clay | Cone |\n| --- | --- |\n| red | six |\n| white | ten |\n")


def test_text_that_only_looks_like_a_running_head_or_a_contents_line_stays(load):
    pages = [[(750, 10, f"Step {n}"), (700, 10, f"Wait ........ {n}")] for n in (1, 2, 3)]
    text = load({"a.pdf": pdf(*pages)}, formats="pdf").pages[0].text
    assert "Step 3\n\nWait … 3" in text


def test_a_raised_number_is_a_power(load):
    page = "BT /text 10 Tf 50 700 Td (At most 2) Tj /text 7 Tf 3 Ts (31) Tj ET"
    assert "At most 2^31" in load({"a.pdf": pdf(page)}, formats="pdf").pages[0].text


def test_a_scan_an_encrypted_file_and_a_damaged_one_each_say_so(check):
    keys = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    files = {
        "cut.pdf": MANUAL[:200],
        "locked.pdf": pdf([(700, 10, "Hot")], trailer=keys),
        "mixed.pdf": pdf([(700, 10, "Hot")], SCAN),
        "scan.pdf": pdf(SCAN),
    }
    report = check(files, formats="pdf")
    assert [str(problem).partition(";")[0] for problem in report.unreadable] == [
        "cut.pdf: skipped: it is damaged, or is no PDF",
        "locked.pdf: skipped: it is encrypted",
        "scan.pdf: skipped: it has no text, as a scan has none",
    ]
    assert [(problem.file, problem.target) for problem in report.omissions] == [
        ("mixed.pdf", "page 2")
    ]


def test_a_pdf_is_only_a_download_unless_the_formats_name_it(load):
    site = load({"index.md": "[Manual](manual.pdf)", "manual.pdf": MANUAL})
    assert (len(site.pages), site.file("/manual.pdf")) == (1, MANUAL)
    with pytest.raises(SetupError, match="for its pdf files, add --formats pdf"):
        load({"manual.pdf": MANUAL})


def test_a_pdf_that_the_generator_excludes_is_no_page(load):
    files = {"conf.py": "exclude_patterns = ['old.pdf']", "old.pdf": MANUAL, "new.pdf": MANUAL}
    site = load(files | {"_build/latex/all.pdf": MANUAL}, formats="pdf")
    assert [page.source_path for page in site.pages] == ["new.pdf"]
