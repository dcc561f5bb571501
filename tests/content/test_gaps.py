import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.insights import question_log as log
from fanlight.content.insights.gaps import find_gaps
from fanlight.gateway.cli import main
from support.paths import write_files
from support.servers import run_fanlight

FILES = {
    "cache.md": "# Cache\n\nTo clear the cache, run the clean command.",
    "deploy.md": "# Deploy\n\nDeploy a build to a server.",
}
VERSION_1 = (
    '{"version":1,"time":"2026-12-26T10:00Z","capability":"ask","question":"Helm\\u001b[2J chart?",'
    '"outcome":"declined","missing":["Helm"],"topic":["Helm"],"nearest":"/deploy"}\n'
)
APP = """
from fanlight.capabilities import capability
from fanlight.gateway import Gateway

@capability(read_only=True)
def gaps() -> str:
    "Find gaps in the fence."
    return "by the gate"

gateway = Gateway(capabilities=[gaps])
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "questions.jsonl"


async def test_unanswered_questions_are_grouped_with_the_commonest_first(serve, file):
    call = await serve(FILES, question_log=file)
    for question in ("Is there a plugin?", "deploy to Heroku", "how do I clear the cache?"):
        await call("ask", question=question)
    await call("search", query="heroku buildpacks")
    report = find_gaps(file)
    assert (report.asked, report.unanswered) == (4, 3)
    assert [(gap.topic, gap.count, gap.nearest) for gap in report.gaps] == [
        ("Heroku", 2, "/deploy"),
        ("plugin", 1, None),
    ]


async def test_the_log_holds_neither_a_story_nor_an_address(serve, file):
    call = await serve(FILES, question_log=file)
    asked = "Can ana@initech.example deploy from 203.0.113.9 or 2001:db8::7:1 to Heroku?"
    await call("ask", question=f"I am Ana Lima. {asked}")
    entry = json.loads(file.read_text())
    assert entry["question"] == "Can [address] deploy from [address] or [address] to Heroku?"
    assert entry["missing"] == entry["topic"] == ["Heroku"]
    assert file.stat().st_mode & 0o077 == 0


def test_several_writers_keep_the_log_whole_and_bounded(served, options_for, file, monkeypatch):
    sites = [served(options_for(FILES, question_log=file)) for _ in range(4)]

    def write(site):
        for _ in range(25):
            site.search("deploy to Heroku")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, sites))
        assert (find_gaps(file).asked, find_gaps(file).damaged) == (100, 0)
        monkeypatch.setattr(log, "FILE_BYTES", 2000)
        list(pool.map(write, sites))
    assert [part.stat().st_size < 2300 for part in log.files_of(file)] == [True, True]
    assert find_gaps(file).damaged == 0


async def test_a_log_that_cannot_be_written_fails_no_call(serve, file, caplog):
    call = await serve(FILES, question_log=file)
    file.unlink()
    file.mkdir()
    for _ in range(2):
        assert (await call("ask", question="clear the cache"))["found"]
    assert caplog.text.count("Questions are not being logged") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [("My notes\n", "is not a question log"), ('{"version":2}\n', "version 2. Upgrade")],
)
def test_another_kind_of_file_is_refused_and_left_alone(load, file, text, message):
    file.write_text(text)
    for use in (lambda file: load(FILES, question_log=file), find_gaps):
        with pytest.raises(SetupError, match=message):
            use(file)
    assert file.read_text() == text


def test_the_command_reads_version_1_and_counts_damaged_lines(file, capsys):
    file.write_text(f"{VERSION_1}{VERSION_1[:30]}\n{VERSION_1}")
    assert main(["gaps", str(file)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "The docs did not answer 2 of 2 questions. Left out: 1 damaged line.",
        "",
        "Helm: 2 questions",
        "  No page mentions: Helm",
        "  Nearest page: /deploy",
        "  - Helm[2J chart?",
    ]


def test_a_capability_called_gaps_keeps_its_command(tmp_path):
    write_files(tmp_path, {"fence.py": APP, "fanlight.toml": 'app = "fence:gateway"'})
    assert "by the gate" in run_fanlight("gaps", cwd=tmp_path).stdout


async def test_a_line_that_was_cut_short_spoils_no_other(serve, file):
    file.write_text(VERSION_1 + VERSION_1[:40])
    call = await serve(FILES, question_log=file)
    await call("search", query="heroku")
    assert (find_gaps(file).asked, find_gaps(file).damaged) == (2, 1)
