import socket
import subprocess
import sys

import httpx
import pytest

from fanlight.gateway.cli import main
from support.paths import write_files
from support.servers import run_fanlight, serve


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "empty").mkdir()
    return write_files(tmp_path, {"docs/a.md": "# A\n\n[B](b.md)", "docs/b.md": "# B\n\n[C](c.md)"})


def test_the_server_says_what_it_serves_and_stops_cleanly(folder):
    with serve("docs", "--name", "handbook", cwd=folder) as server:
        assert httpx.get(f"{server.url}/-/health").json()["status"] == "ok"
        assert "serving 2 pages" in server.output
        assert f"claude mcp add --transport http handbook {server.url}/mcp/lean\n" in server.output
        assert f" {server.url}/mcp\n" in server.output
        server.process.terminate()
        assert server.process.wait() == 0
        assert "Traceback" not in server.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("serve nowhere --port 0", "nowhere does not exist"),
        ("serve empty --port 0", "holds no .md or .mdx files"),
        ("serve docs --port {taken}", "is in use. Choose another with --port"),
        ("serve docs --port 0 --private", "Set FANLIGHT_API_KEYS"),
    ],
)
def test_what_cannot_start_gets_one_line(folder, words, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_fanlight(*words.format(taken=taken.getsockname()[1]).split(), cwd=folder)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("serve docs --workers 2", "--workers above 1 needs --redis-url"),
        ("serve docs --prot 1", "unrecognized arguments: --prot"),
        ("serve", "Nothing to serve"),
        ("serve --source docs", "write NAME=LOCATION"),
        ("search b --docs docs --docs empty", "or give each as --source NAME=FOLDER"),
        ("serve --app nowhere:gateway", "there is no module 'nowhere'"),
        ("serve --app support.bank:app", "Did you mean support.bank:gateway?"),
        ("serach x", "'serach' is not a command"),
        ("gaps nowhere.jsonl", "Cannot read the question log nowhere.jsonl"),
    ],
)
def test_wrong_words_get_one_line(folder, words, message, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    status, (out, err) = main(words.split()), capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_check_exits_with_one_on_a_fault_and_zero_once_it_is_mended(folder, capsys):
    assert main(["check", str(folder / "docs")]) == 1
    assert "b.md:3" in capsys.readouterr().out
    write_files(folder, {"docs/c.md": "# C\n\n[A](a.md)"})
    assert main(["check", str(folder / "docs"), "--json"]) == 0


def test_a_cache_folder_under_the_home_folder_holds_compiled_code_too(tmp_path):
    env = {"HOME": str(tmp_path / "home"), "FANLIGHT_CACHE_DIR": "~/cache"}
    assert run_fanlight("execute", "return 1", env=env, cwd=tmp_path).returncode == 0
    assert any((tmp_path / "home/cache/sandbox").iterdir())
    assert not (tmp_path / "~").exists()


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [(["--help"], {"pydantic", "starlette", "tantivy"}), (["serve", "--help"], {"jinja2"})],
)
def test_help_loads_no_server_code(words, unneeded):
    command = [sys.executable, "-X", "importtime", "-m", "fanlight.gateway", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("usage: fanlight")
    assert "fanlight.gateway.cli" in loaded
    assert not loaded & {"uvicorn", "mcp", "a2a", "redis", *unneeded}


def test_a_command_takes_several_sources_and_prints_any_text_in_any_locale(folder):
    write_files(folder, {"ru/a.md": "# Чайник"})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["read", "/two/a", "--source", "one=docs", "--source", "two=ru"]
    assert "# Чайник" in run_fanlight(*words, cwd=folder, env=ascii_only).stdout


def test_a_parameter_keeps_the_name_of_a_newer_source_and_lines_print_as_a_block(folder):
    app = """
from fanlight.capabilities import capability
from fanlight.gateway import Gateway

@capability(read_only=True)
def echo(deps: str) -> dict[str, str]:
    "Say it again."
    return {"said": deps}

gateway = Gateway(capabilities=[echo])
"""
    write_files(folder, {"echoes.py": app})
    done = run_fanlight("echo", "--app", "echoes:gateway", "--deps", "a \n\tb", cwd=folder)
    assert done.stdout == "said: |-\n  a \n  \tb\n"
