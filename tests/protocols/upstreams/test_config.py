"""Reading the file, and what a mistake in it is answered with."""

import json
import subprocess
import sys

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.upstreams import feature
from fanlight.protocols.upstreams.config.documents import parse
from fanlight.protocols.upstreams.config.reader import load_config
from protocols.upstreams.kit import http_manual, write_config
from support.paths import ROOT

SERVERS = '{\n"mcpServers": {"s": {"command": "café", "args": ["//x", 8]}}\n}'
URL = "https://api.example"


def manuals(*entries):
    return json.dumps({"manual_call_templates": entries})


def servers(entry):
    return json.dumps({"mcpServers": {"s": entry}})


@pytest.mark.parametrize(
    "data",
    [
        SERVERS.encode("utf-8-sig"),
        SERVERS.encode("utf-16"),
        SERVERS.encode("cp1252"),
        SERVERS.replace("\n", "\r\n").encode(),
        f"// A comment\n{SERVERS}".replace("8]", "8, /* more */],").encode(),
        SERVERS.replace("mcpServers", "servers").encode(),
        "mcpServers:\n  s: {command: café, args: [//x, 8]}".encode(),
    ],
    ids=["bom", "utf-16", "windows", "crlf", "comments", "vs-code", "yaml"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "mcp.json").write_bytes(data)
    (entry,) = load_config(tmp_path / "mcp.json").entries
    assert (entry.name, entry.target.command, entry.target.args) == ("s", "café", ("//x", "8"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "it cannot be read (No such file or directory)"),
        (" \n", "it is empty"),
        ("[]", "this should be an object"),
        ("{}", "it has neither `manual_call_templates` nor `mcpServers`"),
        ('{\n"key": hunter2}', "line 2, column 8: this is not valid JSON"),
        ('{"mcpServers": {"s": {"url": 1}, "s": {}}}', "the key 's' is given twice"),
        ('{"mcpServers": {}, "fanlight": {}}', "fanlight: put this key inside each manual"),
        (servers({}), "mcpServers.s: give either `command` or `url`"),
        (servers({"url": "hunter2"}), "mcpServers.s: url: this should be an http://"),
        (servers({"command": "x", "args": "hunter2"}), "mcpServers.s: args: this should be a list"),
        (
            servers({"command": "${UNSET_}"}),
            "mcpServers.s: command: the variable UNSET_ is not set",
        ),
        (
            servers({"command": "x", "fanlight": {"denny": []}}),
            "mcpServers.s: fanlight.denny: there is no such option",
        ),
        (
            manuals({"call_template_type": "http"}),
            "manual_call_templates[0]: name: this is required",
        ),
        (
            manuals({"name": "a", "call_template_type": "htp"}),
            "manual_call_templates[0] (a): call_template_type: this should be one of http,",
        ),
        (
            manuals(http_manual("a", URL), http_manual("a", URL)),
            "manual_call_templates[1] (a): another manual has this name",
        ),
        (
            manuals(http_manual("a", URL, auth={"auth_type": "hunter2"})),
            "manual_call_templates[0] (a): auth: 'auth_type' must be one of 'api_key',",
        ),
        (
            manuals(http_manual("my-api", URL, headers={"X": "${PATH}"})),
            "manual_call_templates[0] (my-api): headers: X: the variable my__api_PATH is not set",
        ),
    ],
)
def test_a_mistake_is_one_line_with_the_file_the_place_and_the_cause(tmp_path, text, message):
    path = tmp_path / "upstreams.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(SetupError) as caught:
        load_config(path)
    assert str(caught.value).startswith(f"{path}: {message}")
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_the_file_beats_dotenv_which_beats_the_environment(tmp_path, monkeypatch):
    for name in "ABC":
        monkeypatch.setenv(f"shop_{name}", "environment")
    monkeypatch.setenv("OUTER", "file")
    (tmp_path / ".env").write_text('shop_A=dotenv\nexport shop_B="dotenv"', "utf-16")
    path = write_config(
        tmp_path,
        http_manual("shop", URL + "/${A}/$B/${C}?$top=1"),
        variables={"shop_A": "${OUTER}"},
        load_variables_from=[
            {"variable_loader_type": "dotenv", "env_file_path": name} for name in ("none", ".env")
        ],
    )
    assert load_config(path).entries[0].target.url == f"{URL}/file/dotenv/environment?$top=1"


def test_an_editors_file_is_read_as_the_editor_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "w")
    (tmp_path / ".vscode").mkdir()
    (tmp_path / ".env").write_text("A=file\nB=file")
    args = ["${WORD}", "${env:WORD}", "${UNSET_:-d}", "$WORD", "${workspaceFolder}"]
    entries = {
        "off": {"command": "${UNSET_}", "disabled": True},
        "s": {"command": "x", "args": args, "envFile": ".env", "env": {"B": True}},
        "picky": {"serverUrl": URL, "includeTools": ["a"], "disabledTools": ["b"]},
    }
    local, picky = load_config(write_config(tmp_path / ".vscode", servers=entries)).entries
    assert local.target.args == ("w", "w", "d", "$WORD", str(tmp_path))
    assert (local.target.env, local.folder) == ({"A": "file", "B": "true"}, tmp_path)
    assert (picky.target.url, picky.policy.allow, picky.policy.deny) == (URL, ("a",), ("b",))


def test_a_servers_own_variables_are_passed_on_and_left_for_it_to_expand(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "w")
    env = {"AUTH_": "Bearer x", "PASSED": "$WORD", "LITERAL": "$UNSET_"}
    entry = {"command": "mcp-remote", "args": ["--header", "Authorization:${AUTH_}"], "env": env}
    (server,) = load_config(write_config(tmp_path, mcpServers={"s": entry})).entries
    assert server.target.args == ("--header", "Authorization:${AUTH_}")
    assert server.target.env == env | {"PASSED": "w"}


def test_a_type_that_is_not_supported_leaves_the_others(tmp_path):
    graph = {"name": "g", "call_template_type": "graphql"}
    read = load_config(write_config(tmp_path, graph, http_manual("a", URL)))
    assert [entry.name for entry in read.entries] == ["a"]
    assert read.warnings == ("g is left out: graphql manuals are not supported.",)


def test_the_manuals_example_is_valid(tmp_path, monkeypatch):
    monkeypatch.setenv("shop_KEY", "a")
    monkeypatch.setenv("TRACKER_TOKEN", "b")
    page = (ROOT / "docs" / "upstreams.md").read_text()
    (tmp_path / "file.json").write_text(page.split("```json")[1].split("```")[0])
    entries = load_config(tmp_path / "file.json").entries
    assert [entry.name for entry in entries] == ["shop", "files", "tracker"]


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jsonschema_rs", None)
    with pytest.raises(SetupError, match=r"pip install '\.\[upstreams\]'"):
        Gateway(settings=Settings(upstreams=write_config(tmp_path, mcpServers={})))


def test_the_feature_is_declared_without_its_extra():
    code = (
        f"import sys, {feature.__name__}; print({{'yamlcore', 'json5', 'mcp'}} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "[NO, on, y, 16:9, 2024-01-01, =, 1_000]",
            ["NO", "on", "y", "16:9", "2024-01-01", "=", "1_000"],
        ),
        ("[true, null, ~, 010, 1e3, 9007199254740993]", [True, None, None, 10, 1000.0, 2**53 + 1]),
        ("{200: a, no: b}", {"200": "a", "no": "b"}),
        ("[&a {x: 1, y: 1}, {<<: *a, y: 2}]", [{"x": 1, "y": 1}, {"x": 1, "y": 2}]),
    ],
)
def test_yaml_is_version_1_2_with_merge_keys(text, value):
    assert parse(f"value: {text}") == {"value": value}
