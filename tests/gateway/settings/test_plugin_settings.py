import json
from pathlib import Path

import pytest
from pydantic import BaseModel, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings

from fanlight.capabilities import DefinitionError, capability, inject
from fanlight.gateway import Gateway, Plugin, Settings, SetupError
from support.paths import write_files
from support.servers import run_fanlight


class Greeting(BaseModel):
    word: str
    guests: list[str] = []
    loud: bool = True
    door_code: SecretStr | None = None

    @field_validator("word")
    @classmethod
    def _titled(cls, word):
        if word == "bye":
            raise ValueError("that is no greeting")
        return word.title()


@capability(read_only=True)
def greet(note: str = "", *, settings: Greeting = inject()) -> list:
    """Greet the guests."""
    return [settings.word, settings.guests, settings.loud]


PLUGIN = Plugin(capabilities=[greet], settings=Greeting)


async def greeting(**settings):
    async with Gateway(plugins=[PLUGIN], settings=Settings(no_code_mode=True, **settings)) as open_:
        return await open_.call("greet")


async def test_code_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"fanlight.toml": 'word = "hi"\nguests = ["a"]'}))
    assert await greeting() == ["Hi", ["a"], True]
    monkeypatch.setenv("FANLIGHT_GUESTS", "b, c")
    monkeypatch.setenv("FANLIGHT_WORD", "ho")
    assert await greeting() == ["Ho", ["b", "c"], True]
    assert await greeting(word="hey", loud=False) == ["Hey", ["b", "c"], False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Set --word, FANLIGHT_WORD, or word in fanlight.toml."),
        ({"word": "bye"}, "Bad setting word: that is no greeting."),
        ({"word": "hi", "guest": "a"}, "Unknown setting guest. Did you mean guests?"),
    ],
)
async def test_a_missing_bad_or_unknown_setting_is_named(settings, message):
    with pytest.raises(SetupError) as refusal:
        await greeting(**settings)
    assert str(refusal.value) == message


async def test_an_ordinary_model_needs_no_changes(tmp_path, monkeypatch):
    class Database(BaseModel):
        port: int

    class Desk(BaseSettings):
        help_line: str = Field(alias="helpLine")
        headers: dict[str, str] = {}
        database: Database
        tools_dir: Path = "tools"
        rooms: list[int] = []

    @capability
    def show(*, desk: Desk = inject()) -> str:
        """Show the settings."""
        folder, port = desk.tools_dir.name, desk.database.port
        return f"{desk.help_line} {desk.headers} {port} {folder} {desk.rooms}"

    monkeypatch.chdir(write_files(tmp_path, {"fanlight.toml": 'headers = { "X-Key" = "a" }'}))
    variables = {"HELP_LINE": "[0]", "DATABASE": '{"port": 2}', "TOOLS_DIR": "a/b", "ROOMS": "[1]"}
    for name, text in variables.items():
        monkeypatch.setenv(f"FANLIGHT_{name}", text)
    async with Gateway(plugins=[Plugin(capabilities=[show], settings=Desk)]) as gateway:
        assert await gateway.call("show") == "[0] {'X-Key': 'a'} 2 b [1]"


def test_a_field_cannot_have_the_name_of_another_setting():
    class Clash(BaseModel):
        port: int = 1

    with pytest.raises(DefinitionError, match=r"Clash\.port is a setting already"):
        Gateway(plugins=[Plugin(settings=Clash)])


async def test_a_plugins_secret_is_kept_from_the_audit_log():
    records = []
    settings = Settings(word="hi", door_code="k3y-9f8e7d6c5b4a", audit_inputs=True)
    async with Gateway(plugins=[PLUGIN], auditor=records.append, settings=settings) as gateway:
        await gateway.call("greet", {"note": "it is k3y-9f8e7d6c5b4a"})
    assert "9f8e7d6c5b4a" not in records[0]["input"]["note"]


APP = """
from pydantic import BaseModel, Field
from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Plugin

class Greeting(BaseModel):
    word: str = Field("hi", description="Said 100% of the time.")
    guests: list[str] = []
    loud: bool = True

@capability(read_only=True)
def greet(*, settings: Greeting = inject()) -> Greeting:
    "Greet."
    return settings

gateway = Gateway(plugins=[Plugin(capabilities=[greet], settings=Greeting)])
"""


def test_each_field_is_a_flag_of_the_app_that_the_file_names(tmp_path):
    settings = 'app = "door:gateway"\nword = "ho"'
    write_files(tmp_path, {"door.py": APP, "fanlight.toml": settings, "docs/a.md": "# A"})
    called = run_fanlight("greet", "--guests", "a,b", "--no-loud", "--json", cwd=tmp_path)
    assert json.loads(called.stdout) == {"word": "ho", "guests": ["a", "b"], "loud": False}
    usage = " ".join(run_fanlight("serve", "--help", cwd=tmp_path).stdout.split())
    assert "--word WORD Said 100% of the time. Default: hi." in usage
    assert run_fanlight("check", "docs", cwd=tmp_path).returncode == 0
