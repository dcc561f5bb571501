import pytest

from fanlight.content.formats.markdown.front_matter import split_front_matter


@pytest.mark.parametrize(
    "block",
    [
        "---\ntitle: '1.10'\nweight: 3\naliases: [/old, Older]\n---\n",
        "\n---  \nTitle: 1.10\nsidebar_position: 3\naliases:\n  - /old\n  - Older\n...\n",
        "+++\ntitle = '1.10'\nweight = 3\naliases = ['/old', 'Older']\n+++\n",
        '{\n  "title": "1.10", "order": 3, "aliases": "/old, Older"\n}\n',
    ],
)
def test_every_format_gives_the_same_values(block):
    front, start = split_front_matter(block + "Body")
    assert (front.title, front.order, front.aliases) == ("1.10", 3, ("/old", "Older"))
    assert (front.fault, start) == ("", len(block))


def test_rules_in_mid_page_are_not_front_matter(page_of):
    text = "Intro\n\n---\ntitle: Not this\n---\n"
    assert (page_of(text).title, page_of(text).text) == ("Page", text)


def test_prose_between_two_opening_rules_is_kept(page_of):
    assert "Just words." in page_of("---\n\nJust words.\n\n---\nMore").text


def test_front_matter_that_is_never_closed_does_not_swallow_the_text_before_a_rule(page_of):
    text = "# Heading\n\nFirst.\n\n---\n\nSecond.\n"
    page = page_of(f"---\ntitle: Open\n\n{text}")
    assert (page.title, page.text) == ("Open", text)


def test_broken_front_matter_names_the_file_and_the_page_is_served(page_of, caplog):
    page = page_of("---\ntitle: Setup: the basics\n---\nBody\n", "setup.md")
    assert (page.title, page.text) == ("Setup: the basics", "Body\n")
    assert "setup.md:1: broken front matter: mapping values are not allowed" in caplog.text


@pytest.mark.parametrize(
    "block",
    [
        "---\ndraft: true\n---",
        "---\npublished: false\n---",
        "+++\ndraft = true\n+++",
        "---\ntitle: [broken\ndraft: yes # for now\n---",
        "---\ntitle: Never closed\ntags:\n  - a\ndraft: true\n",
    ],
)
def test_a_draft_stays_private_even_if_its_front_matter_is_broken(load, block):
    site = load({"index.md": "Hello", "secret.md": f"{block}\nBody"})
    assert [page.source_path for page in site.pages] == ["index.md"]


def test_deep_nesting_is_a_fault_and_not_a_crash():
    front, _ = split_front_matter("---\ntitle: Deep\nkey: " + "- " * 3000 + "[" * 500 + "\n---\n")
    assert front.title == "Deep"
    assert front.fault
