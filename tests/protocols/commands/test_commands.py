import json
import os
import pty
import subprocess

import pytest
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route, Router

from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.cli import main
from fanlight.gateway.testing import call_everywhere
from support import bank
from support.paths import write_files
from support.servers import FANLIGHT, environment, serve_app

APP = ("--app", "support.bank:gateway")


@pytest.fixture(scope="module")
def url():
    with serve_app(bank.make(no_rate_limits=True, api_keys=[bank.KEY])) as served:
        yield served


@pytest.fixture(params=["local", "remote"])
def where(request):
    return APP if request.param == "local" else ("--url", request.getfixturevalue("url"))


@pytest.fixture
def fanlight(capsys, monkeypatch):
    monkeypatch.setattr("fanlight.gateway.cli.calling.configure_logs", lambda *a, **k: None)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "words",
    [
        ["42", "--extra", "5", "--tags", "a", "--tags", "7"],
        ["--owner=42", "--extra=5", "--tags", '["a", "7"]'],
        ["--input", '{"owner": "42", "tags": ["a", "7"]}', "--extra", "5"],
    ],
)
def test_input_comes_by_position_by_flag_or_whole(fanlight, where, words):
    status, out, _ = fanlight("get_account", *words, *where, "--json")
    assert (status, json.loads(out)) == (0, {"owner": "42", "cents": 105, "tags": ["a", "7"]})


def test_output_is_readable_without_json(fanlight):
    assert fanlight("get_account", "zoë", *APP)[1] == "owner: zoë\ncents: 100\ntags: []\n"


@pytest.mark.parametrize(
    ("words", "tag", "advice"),
    [
        (["get_account", "bob"], "NoSuchAccount", "Nobody has"),
        (["get_account"], "InvalidInput", "owner: Field required"),
        (["get_account", "two", "words"], "InvalidInput", "quote a value that holds spaces"),
        (["get_account", "ann", "--colour"], "InvalidInput", "--colour"),
        (["get_acount"], "UnknownCapability", "Did you mean 'get_account'?"),
        (["pay", "ann", "5"], "ApprovalDenied", "pass --yes"),
        (["execute", "missing.js"], "InvalidInput", "Cannot read missing.js"),
    ],
)
def test_a_failure_goes_to_standard_error_as_json(fanlight, where, words, tag, advice):
    status, out, err = fanlight(*words, *where)
    assert (status, out, json.loads(err)["_tag"]) == (1, "", tag)
    assert advice in json.loads(err)["message"]


def test_yes_confirms_and_a_parameter_called_name_is_the_capabilitys(fanlight, where):
    assert fanlight("pay", "--name", "ann", "--cents", "5", "--yes", *where)[:2] == (0, "paid\n")


@pytest.mark.parametrize(("answer", "status", "out"), [(b"y\n", 0, "paid\n"), (b"\n", 1, "")])
def test_a_terminal_is_asked(url, answer, status, out):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [*FANLIGHT, "pay", "ann", "5", "--url", url]
    done = subprocess.run(
        command, stdin=terminal, capture_output=True, text=True, env=environment()
    )
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, done.stdout) == (status, out)
    assert done.stderr.startswith("Pay 5 cents to ann? [y/N] ")


def test_a_local_command_holds_a_key_and_a_remote_one_needs_it(fanlight, url, monkeypatch):
    assert fanlight("audit_trail", *APP)[0] == 0
    assert fanlight("audit_trail", "--url", url)[0] == 1
    monkeypatch.setenv("FANLIGHT_CLIENT_KEY", bank.KEY)
    assert fanlight("audit_trail", "--url", url)[1] == "- balanced\n"


def test_a_program_comes_from_an_argument_a_file_or_standard_input(fanlight, url, tmp_path):
    write_files(tmp_path, {"a.py": "return 7 // 2".encode("utf-16"), "b.txt": "return 3"})
    sources = [["return 3"], [tmp_path / "a.py"], ["--file", tmp_path / "b.txt"]]
    outputs = [fanlight("execute", *source, "--url", url, "--json")[1] for source in sources]
    outputs.append(
        subprocess.check_output([*FANLIGHT, "execute", "--json"], input="return 3", text=True)
    )
    assert [json.loads(output)["result"] for output in outputs] == [3, 3, 3, 3]


def test_docs_commands_take_the_sites_name_and_dashed_flags(fanlight, tmp_path):
    write_files(tmp_path, {"a.md": "# Alpha\n\nText."})
    _, out, _ = fanlight(
        "read", "a", "--docs", tmp_path, "--name", "x", "--max-chars", "999", "--json"
    )
    assert json.loads(out)["id"] == "x://a"


def test_help_lists_the_capabilities(fanlight, where):
    assert "  get_account  Fetch an account.\n" in fanlight("--help", *where)[1]


def test_flags_may_come_before_the_command(fanlight, where):
    assert fanlight("--json", *where, "--b=2", "add", "1")[:2] == (0, "3\n")


def test_flags_may_come_before_a_fixed_command(fanlight, tmp_path):
    write_files(tmp_path, {"index.md": "# Home"})
    assert fanlight("--json", "--docs", tmp_path, "check") == fanlight("check", tmp_path, "--json")


def noisy_service():
    print("opening")
    yield 1
    print("closing")


@capability
def convert(input: str, force: bool = False, one: int = inject()) -> tuple[str, bool, float]:
    print("converting")
    return input, force, float("nan") if input == "nan" else one


converter = Gateway(
    capabilities=[convert], services={int: noisy_service}, settings=Settings(no_code_mode=True)
)


@pytest.mark.parametrize(
    ("words", "out"),
    [
        (["--force", "a"], '["a",true,1.0]\n'),
        (["--force", "false", "a"], '["a",false,1.0]\n'),
        (["--input", "a", "--force"], '["a",true,1.0]\n'),
        (["--", "--force"], '["--force",false,1.0]\n'),
        (["nan"], '["nan",false,null]\n'),
    ],
)
def test_standard_output_holds_only_valid_json(fanlight, words, out):
    result = fanlight("convert", "--json", "--app", f"{__name__}:converter", *words)
    assert result == (0, out, "opening\nconverting\nclosing\n")


async def test_a_parameter_called_input_works_on_every_surface():
    assert (await call_everywhere(converter, "convert", {"input": "a"})).same() == ["a", False, 1]


def test_a_url_that_is_not_a_gateways_gets_one_line(fanlight):
    routes = [
        Route("/site/{rest:path}", PlainTextResponse("Welcome")),
        Route("/api/{rest:path}", JSONResponse({"users": []})),
    ]
    with serve_app(Router(routes)) as url:
        for path, cause in {
            "site": "did not answer with JSON",
            "api": "lists no capabilities",
        }.items():
            status, _, err = fanlight("add", "--url", f"{url}/{path}")
            assert (status, err.count("\n"), cause in err) == (2, 1, True)
