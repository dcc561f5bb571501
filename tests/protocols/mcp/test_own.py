"""`@resource` and `@prompt`."""

import json
from typing import Literal

import pytest
from mcp.types import PromptMessage, TextContent

from fanlight.capabilities import Context, DefinitionError, capability, inject, prompt, resource
from fanlight.gateway import Gateway, Settings

from .wire import talk_to

KEY = "a-key-that-is-long-enough"
HOLDER = {"headers": {"authorization": f"Bearer {KEY}"}}
ICON = "https://example.com/note.png"


def note_ids(id: str, context: Context = inject()) -> list[str]:
    return [f"{id}{n}" for n in range(150)]


@resource("notes://{id}{?times}", complete={"id": note_ids}, title="Note", icons=[ICON])
def note(id: int, times: int = 1) -> str | None:
    """One note."""
    return "n" * id * times or None


@resource("files://{+path}", limit="2/minute")
def file(path: str) -> bytes:
    """One file."""
    return path.encode()


@resource("payroll://all", scopes=["hr"])
async def payroll() -> dict[str, int]:
    """What people earn."""
    return {"ann": 1}


def branches(branch: str, repository: str = "") -> list[str]:
    return [f"{repository}/{branch}"]


@prompt(complete={"branch": branches}, public=False)
def review(
    repository: str, branch: str, tone: Literal["kind", "blunt"] = "kind", most: int = 3
) -> list[str | PromptMessage]:
    """Review a branch.

    Args:
        repository: Its name.
    """
    reply = PromptMessage(role="assistant", content=TextContent(text="Gladly."))
    return [f"Be {tone} about {repository} {branch}, in {most + 1} points.", reply]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("own") / "audit.jsonl"


@pytest.fixture(scope="module")
def own(log, shop_docs):
    settings = Settings(api_keys=[KEY], audit_log=log, no_code_mode=True, docs=str(shop_docs))
    with talk_to(Gateway(capabilities=[note, file, payroll, review], settings=settings)) as wire:
        yield wire


def read(wire, uri, **options):
    return wire.result("resources/read", {"uri": uri}, **options)["contents"][0]


def test_resources_are_listed_and_read_as_text_bytes_or_json(own, version):
    listed = own.result("resources/templates/list", version=version)["resourceTemplates"]
    assert [each["name"] for each in listed] == ["page", "note", "file"]
    assert listed[1].get("icons", [{"src": ICON}]) == [{"src": ICON}]
    assert read(own, "notes://2?times=2", version=version)["text"] == "nnnn"
    assert read(own, "payroll://all", version=version, **HOLDER)["text"] == '{"ann":1}'
    assert own.error("resources/read", {"uri": "notes://0"}, version=version)["data"]["uri"]
    assert "id: " in own.error("resources/read", {"uri": "notes://x"}, version=version)["message"]
    assert not {"note", "review"} & {*own.tools(version=version, **HOLDER)}


def test_scopes_limits_and_the_audit_log_hold(own, log):
    assert "payroll" not in str(own.result("resources/list"))
    assert "payroll" in str(own.result("resources/list", **HOLDER))
    assert own.send("resources/read", {"uri": "payroll://all"}).status_code == 401
    for outside in "files://../a", "files://a/%2E%2E/b", "files:///etc/a":
        assert own.error("resources/read", {"uri": outside})["data"]["_tag"] == "ResourceNotFound"
    assert [read(own, "files://a/b")["blob"] for _ in range(2)] == ["YS9i"] * 2
    assert own.error("resources/read", {"uri": "files://a"})["data"]["_tag"] == "RateLimited"
    records = [json.loads(line) for line in log.read_text().splitlines()]
    outcomes = [record["outcome"] for record in records if record["capability"] == "file"]
    assert outcomes == ["ok", "ok", "RateLimited"]


def test_a_prompt_takes_typed_arguments(own, version):
    options = {"version": version, **HOLDER}
    listed = own.result("prompts/list", **options)["prompts"][-1]
    first = {"name": "repository", "description": "Its name.", "required": True}
    assert (listed["description"], listed["arguments"][0]) == ("Review a branch.", first)
    arguments = {"repository": "r", "branch": "1", "tone": "", "most": "4"}
    got = own.result("prompts/get", {"name": "review", "arguments": arguments}, **options)
    assert [(message["role"], message["content"]["text"]) for message in got["messages"]] == [
        ("user", "Be kind about r 1, in 5 points."),
        ("assistant", "Gladly."),
    ]


def test_arguments_are_completed_by_a_function_or_by_their_type(own):
    def complete(ref, name, value, **options):
        asked = {"ref": ref, "argument": {"name": name, "value": value}}
        asked["context"] = {"arguments": {"repository": "r", "other": "x"}}
        return own.result("completion/complete", asked, **options)["completion"]

    notes = complete({"type": "ref/resource", "uri": "notes://{id}{?times}"}, "id", "7")
    assert (notes["values"][:2], notes["total"], notes["hasMore"]) == (["70", "71"], 150, True)
    ref = {"type": "ref/prompt", "name": "review"}
    assert complete(ref, "branch", "ma", **HOLDER)["values"] == ["r/ma"]
    assert complete(ref, "tone", "B", **HOLDER)["values"] == ["blunt"]
    assert complete(ref, "branch", "ma")["values"] == []


@pytest.mark.parametrize(
    ("decorator", "message"),
    [
        (lambda: resource("notes"), "takes a URI"),
        (lambda: resource("notes://{name}"), r"takes \(id\), but notes://{name} has \(name\)"),
        (lambda: prompt(complete={"name": note_ids}), "no parameter 'name'"),
        (lambda: prompt(complete={"id": branches}), "must take `id`"),
        (lambda: capability(app="https://example.com"), "starts with ui://"),
        (lambda: capability(icons=ICON), "takes a list"),
    ],
)
def test_a_mistake_is_named(decorator, message):
    with pytest.raises(DefinitionError, match=message):
        decorator()(note_ids)
