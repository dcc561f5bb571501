import pytest

from fanlight.capabilities import InvalidInput
from fanlight.content.failures import UnknownPrompt

SKILL = "---\nname: Release Notes\ndescription: Write them.\n---\n\nStep one.\n"
BODY = "Review {{ file }}{{tone}}, not {{other}}."
FILES = {
    "page.md": "",
    "prompts/review.md": "---\nkind: prompt\narguments:\n  - name: file\n    description: A path\n"
    f"  - {{name: tone, required: false}}\n---\n{BODY}",
    "skills/notes/SKILL.md": SKILL,
    "skills/review/SKILL.md": "Unnamed.",
}


async def test_prompts_and_skills_are_listed_under_unique_names(serve):
    prompts = (await (await serve(FILES))("listPrompts"))["prompts"]
    assert [(prompt["slug"], prompt["kind"]) for prompt in prompts] == [
        ("review", "prompt"),
        ("release-notes", "skill"),
        ("review-2", "skill"),
    ]
    assert prompts[0]["arguments"] == [
        {"name": "file", "description": "A path", "required": True},
        {"name": "tone", "description": "", "required": False},
    ]


async def test_declared_arguments_are_filled_once(serve):
    call = await serve(FILES)
    assert (await call("getPrompt", slug="review"))["text"] == BODY
    filled = await call("getPrompt", slug="docs://prompts/review", arguments={"file": "{{tone}}"})
    assert filled["text"] == "Review {{tone}}, not {{other}}."
    with pytest.raises(InvalidInput) as raised:
        await call("getPrompt", slug="review", arguments={"path": "x"})
    assert [issue["path"] for issue in raised.value.issues] == ["arguments.path", "arguments.file"]


def test_a_skill_answers_to_its_folder(load):
    assert SKILL.endswith(load(FILES).call("getPrompt", slug="notes")["text"] or "nothing")


@pytest.mark.parametrize(("name", "suggestions"), [("revew", ["review", "review-2"]), ("page", [])])
def test_an_unknown_prompt_gets_suggestions(load, name, suggestions):
    with pytest.raises(UnknownPrompt) as raised:
        load(FILES).call("getPrompt", slug=name)
    assert raised.value.suggestions == suggestions


async def test_a_value_is_not_multiplied_without_bound(serve):
    front = "---\nkind: prompt\narguments: [{name: x}]\n---\n"
    call = await serve({"echo.md": front + "{{x}}" * 1000})
    assert (await call("getPrompt", slug="echo", arguments={"x": "a"}))["text"] == "a" * 1000
    with pytest.raises(InvalidInput, match="would add over 4,000,000 characters"):
        await call("getPrompt", slug="echo", arguments={"x": "a" * 4001})
