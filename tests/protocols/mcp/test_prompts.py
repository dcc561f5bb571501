import pytest

from . import shop


def content(wire, name, arguments=None, **options):
    result = wire.result("prompts/get", {"name": name, "arguments": arguments or {}}, **options)
    assert {message["role"] for message in result["messages"]} == {"user"}
    return [message["content"] for message in result["messages"]]


def test_prompts_and_skills_are_listed_with_their_arguments(wire, version):
    review, skill = wire.result("prompts/list", version=version)["prompts"]
    assert review == {
        "name": "review",
        "title": "Review",
        "description": "Review a page.",
        "arguments": [
            {"name": "page", "description": "What to review", "required": True},
            {"name": "tone", "description": "", "required": False},
        ],
    }
    assert (skill["name"], skill["description"]) == ("gift-wrap", "Wrap a gift.")


def test_arguments_fill_the_text(wire, version):
    filled = content(wire, "review", {"page": "the menu"}, version=version)
    assert filled == [{"type": "text", "text": "Review the menu."}]


def test_an_image_in_the_text_comes_along(wire):
    _, image = content(wire, "gift-wrap")
    assert image == {"type": "image", "mimeType": "image/png", "data": shop.PNG_TEXT}


def test_a_page_that_an_argument_names_is_embedded(wire):
    _, embedded = content(wire, "review", {"page": "shop://guides/returns"})
    assert embedded["resource"]["text"] == shop.DOCS["guides/returns.md"]
    assert len(content(wire, "review", {"page": "shop://nowhere"})) == 1


@pytest.mark.parametrize(("name", "tag"), [("review", "InvalidInput"), ("revue", "UnknownPrompt")])
def test_a_missing_argument_or_prompt_is_invalid_params(wire, name, tag):
    error = wire.error("prompts/get", {"name": name})
    assert (error["code"], error["data"]["_tag"]) == (-32602, tag)
