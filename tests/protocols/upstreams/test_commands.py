"""CLI tools: an argument is a value, whatever it holds and wherever its placeholder stands."""

import asyncio
import json

import pytest

from protocols.upstreams.kit import (
    SECRET,
    cli_tool,
    contracts,
    failure_of,
    is_running,
    serving,
    text_manual,
)
from support.waiting import eventually

V = "UTCP_ARG_v_UTCP_END"
PLACES = {
    "bare": f"printf '<%s>' {V}",
    "double": f'printf %s "<{V}>"',
    "single": f"printf %s '<{V}>'",
    "joined": f"printf %s \\<{V}\\>",
    "nested": f"printf %s \"$(printf '<%s>' {V})\"",
    "nested_single": f"printf %s \"$(printf %s '<{V}>')\"",
    "apostrophe": f": \"it's\"; printf '<%s>' {V}",
    "comment": f"# it's a comment\nprintf '<%s>' {V} # and that's all",
    "document": f"cat <<END\n<{V}>\nEND",
    "quoted_document": f"tail -n +2 <<'END'\nit's $(false)\n<{V}>\nEND",
    "inner_shell": f"""sh -c 'printf "<%s>" "$1"' - {V}""",
    "script": f"printf '<%s>' {V} | ./pass.sh",
}
TWICE = {
    "eval": f"eval echo {V}",
    "sh": f"sh -c 'echo {V}'",
    "bash": f'/usr/bin/env bash -ec "echo {V}"',
    "by_variable": f'x={V}; sh -c "echo $x"',
    "piped": f"echo echo {V} | sh",
    "sum": f"echo $(( {V} + 0 ))",
    "compare": f"[[ {V} -eq 7 ]] && echo 7",
}
VALUES = [
    "two  words\nand a line",
    "; touch made #",
    "$(touch made) `touch made` a[$(touch made)]",
    "'; touch made; '\"; touch made; \"",
    "* ~ $HOME {a,b} \\n \\",
    "END\ntouch made",
    f"{V} é 🙂",
    "",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    (folder / "inner").mkdir()
    (folder / "pass.sh").write_text("#!/bin/sh\ncat\n")
    (folder / "pass.sh").chmod(0o755)
    return folder


@pytest.fixture(scope="module")
async def gateway(folder):
    shown = {"command": "echo first", "append_to_final_output": True}
    tools = [
        *(cli_tool(name, command) for name, command in (PLACES | TWICE).items()),
        cli_tool("steps", "cd inner", shown, "echo two", 'echo "$CMD_2_OUTPUT ${PWD##*/}"'),
        cli_tool("stops", "echo no such thing >&2; exit 3", "touch made"),
        cli_tool("json", """echo warning >&2; echo '{"a": 1}'"""),
        cli_tool("default", f"echo {V}", inputs={"properties": {"v": {"default": 5}}}),
        cli_tool("env", "env", inherit_env_vars=["PATH", "FANLIGHT_SECRET", "OTHER"]),
        cli_tool("leak", 'echo "$GIVEN" >&2; exit 1', env_vars={"GIVEN": "${TOKEN}"}),
        cli_tool("endless", "yes"),
        cli_tool("background", "sleep 600 & echo $!"),
    ]
    manual = text_manual("sh", *tools, fanlight={"maxBytes": 100_000})
    async with serving(folder, manual, variables={"sh_TOKEN": SECRET}) as gateway:
        yield gateway


@pytest.mark.parametrize("place", PLACES)
async def test_an_argument_arrives_as_it_was_given(gateway, folder, place):
    results = await asyncio.gather(*(gateway.call(f"sh_{place}", {"v": v}) for v in VALUES))
    assert results == [f"<{value}>" for value in VALUES]
    assert not (folder / "made").exists()


@pytest.mark.parametrize("place", TWICE)
async def test_a_command_that_would_parse_an_argument_takes_only_inert_ones(gateway, place):
    assert await gateway.call(f"sh_{place}", {"v": 7}) == "7"
    for value in VALUES[:-1]:
        failure = await failure_of(gateway, f"sh_{place}", {"v": value})
        assert (failure["_tag"], failure["issues"][0]["path"]) == ("InvalidInput", "v")


@pytest.mark.parametrize("value", ["a\0b", "x" * 3_000_000], ids=["nul", "long"])
async def test_what_no_command_can_take_is_invalid_input(gateway, value):
    assert (await failure_of(gateway, "sh_bare", {"v": value}))["_tag"] == "InvalidInput"


async def test_other_values_are_json_and_a_missing_one_is_its_default_or_empty(gateway):
    assert await gateway.call("sh_bare", {"v": [True, None]}) == "<[true,null]>"
    assert await gateway.call("sh_default") == "5"
    assert await gateway.call("sh_bare") == "<>"


async def test_steps_share_a_directory_and_read_each_others_output(gateway):
    assert await gateway.call("sh_steps") == "first\ntwo inner"


async def test_a_failing_step_stops_the_rest(gateway, folder):
    assert await failure_of(gateway, "sh_stops") == {
        "_tag": "UpstreamError",
        "message": "sh: the command exited with status 3. no such thing",
        "upstream": "sh",
        "status": 3,
    }
    assert not (folder / "made").exists()


async def test_json_output_is_parsed_despite_warnings(gateway):
    assert await gateway.call("sh_json") == {"a": 1}


async def test_the_gateways_own_variables_cannot_be_inherited(gateway, monkeypatch):
    for name in ("FANLIGHT_SECRET", "OTHER", "UNLISTED"):
        monkeypatch.setenv(name, "set")
    lines = (await gateway.call("sh_env")).splitlines()
    assert [line for line in lines if line.endswith("=set")] == ["OTHER=set"]


async def test_a_secret_is_taken_out_of_an_error(gateway):
    assert (await failure_of(gateway, "sh_leak"))["message"].endswith("status 1. [redacted]")


async def test_endless_output_is_cut_off(gateway):
    assert (await failure_of(gateway, "sh_endless"))["_tag"] == "UpstreamTooLarge"


async def test_nothing_is_left_in_the_background(gateway):
    pid = await gateway.call("sh_background")
    await eventually(lambda: not is_running(pid))


async def test_a_slow_command_times_out_and_is_killed(tmp_path):
    tool = cli_tool("slow", "sleep 600 & echo $! > pid; wait")
    async with serving(tmp_path, text_manual("sh", tool, fanlight={"timeout": 1})) as gateway:
        assert (await failure_of(gateway, "sh_slow"))["_tag"] == "UpstreamTimeout"
        await eventually(lambda: not is_running(int((tmp_path / "pid").read_text())))


async def test_a_command_can_print_its_manual_after_a_banner(tmp_path):
    (tmp_path / "manual.json").write_text(json.dumps({"tools": [cli_tool("hi", "echo hi")]}))
    steps = [{"command": "echo Starting; cat manual.json"}]
    manual = {"name": "sh", "call_template_type": "cli", "commands": steps}
    async with serving(tmp_path, manual) as gateway:
        assert list(contracts(gateway)) == ["sh_hi"]
        assert await gateway.call("sh_hi") == "hi"
