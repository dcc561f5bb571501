import json

import pytest

from fanlight.protocols.upstreams.config.secrets import Secrets
from protocols.upstreams.kit import cli_tool, serving, text_manual


@pytest.mark.parametrize(
    "entry",
    [
        {"auth": {"api_key": "Bearer hunter-two"}},
        {"headers": {"X-Api-Key": "hunter-two"}},
        {"env": {"AUTH_HEADER": "Bearer hunter-two"}},
        {"env": {"DB_PASSWORD": "hunter-two"}},
        {"env": {"SIGNING_PHRASE": "hunter-two"}},
        {"env": {"DATABASE_URL": "postgres://me:hunter%2Dtwo@db/shop"}},
        {"url": "https://api.example/mcp?accessToken=hunter-two&v=1"},
        {"args": ["--token", "hunter-two"]},
        {"args": ["--api-key=hunter-two"]},
        {"args": ["--header", "Authorization: Bearer hunter-two"]},
    ],
)
def test_a_credential_is_found_wherever_it_is_written(entry):
    secrets = Secrets()
    secrets.collect(entry)
    assert secrets.scrub({"hunter-two": ["is hunter-two."]}) == {"[redacted]": ["is [redacted]."]}


def test_ordinary_settings_are_not_taken_for_secrets():
    env = {
        "NODE_ENV": "production",
        "KEY_FILE": "/etc/shop.pem",
        "AUTHOR": "Virginia Woolf",
        "MAX_TOKENS": "4096",
        "PWD": "/srv/shop",
        "PROJECT_ID": "0b5f1c2e-77aa-4c1d",
    }
    secrets = Secrets()
    secrets.collect({"env": env | {"PIN": "test"}, "query_styles": {"password": "form"}})
    secrets.collect({"commands": [{"command": "sort --key=name"}]})
    data = [*env.values(), "the latest", "form", "name"]
    assert secrets.scrub(data) == data


def test_a_random_value_is_secret_under_any_name_and_in_any_spelling():
    secrets = Secrets()
    secrets.consider("ANYTHING", "ab12/cd34+ef56gh78")
    secrets.consider("PASSWORD", 'a "quoted" é')
    secrets.consider("PIN", "1234567890")
    spellings = [
        "ab12%2Fcd34%2Bef56gh78",
        "YWIxMi9jZDM0K2VmNTZnaDc4",
        "ab12\\/cd34+ef56gh78",
        1234567890,
    ]
    assert secrets.scrub(spellings) == ["[redacted]"] * 4
    secrets.consider("HOOK_URL", "https://hooks.example/services/Zx81kQ0pLm44Yt7Rw2Vb")
    assert secrets.scrub("POST /services/Zx81kQ0pLm44Yt7Rw2Vb") == "POST /services/[redacted]"
    assert secrets.scrub(json.dumps('a "quoted" é')) == '"[redacted]"'


@pytest.mark.parametrize(
    ("value", "is_hidden"),
    [
        ("analytics_2024_q1", False),
        ("acme-reports-2024", False),
        ("us-east-1-cluster2", False),
        ("Zx81kQ0pLm44Yt7Rw2Vb", True),
        ("0b5f1c2e-77aa-4c1d-9e3b-5a6f7d8c9b0a", True),
        ("sk-live-garden-2024", True),
        ("correct-horse-battery-staple", True),
        ("correct horse battery staple", True),
        ("Purple_Monkey_Dishwasher_42", True),
        ("CorrectHorseBatteryStaple", True),
        ("Tr0ub4dor&3", True),
        ("Acme Widgets International", False),
        ("acme-quarterly-reports-2024", False),
        ("Welcome to the shop of our dreams", False),
        ("internationalisations", False),
        ("reports.internal.example.recent_callers", False),
    ],
)
def test_under_a_name_that_says_nothing_the_value_decides(value, is_hidden):
    secrets = Secrets()
    secrets.consider("TARGET", value)
    assert secrets.scrub(value) == ("[redacted]" if is_hidden else value)


async def echoed(folder, env, results):
    """Return each result as it comes back from a command that has these variables."""
    tool = cli_tool("echo", "printf %s UTCP_ARG_text_UTCP_END", env_vars=env)
    async with serving(folder, text_manual("sh", tool)) as gateway:
        texts = [each if isinstance(each, str) else json.dumps(each) for each in results]
        return [await gateway.call("sh_echo", {"text": text}) for text in texts]


COMMON = {
    "DB_PASSWORD": "postgres",
    "ADMIN_PASSWORD": "password",
    "PIN": "123456",
    "SHOP_PASSWORD": "shop_dev",
    "SHOP_DB": "shop_dev",
    "QUEUE": "customer-invoices-awaiting-review",
}


async def test_a_result_that_holds_a_common_password_by_chance_stays_as_it_was(tmp_path):
    results = [
        "image: postgres:16",
        'password authentication failed for user "postgres"',
        "postgres://db/shop_dev has 123456 rows in customer-invoices-awaiting-review",
        {"postgres": ["postgres", "shop_dev"], "total": 123456, "password": {"format": "password"}},
        [{"key": "engine", "value": "postgres"}],
    ]
    assert await echoed(tmp_path, COMMON, results) == results


async def test_a_common_password_is_hidden_where_it_is_called_one(tmp_path):
    shown = [
        "[redacted]",
        "USER=postgres\nDB_PASSWORD=[redacted]",
        "psql --password [redacted] postgres",
        "The API key is '[redacted]'.",
        "postgres://app:[redacted]@db/postgres",
        "- name: PGPASSWORD\n  value: [redacted]",
        'It sent {"dbPassword": "[redacted]"}',
        {"user": "postgres", "env": {"DB_PASSWORD": "[redacted]"}},
        [{"name": "DB_PASSWORD", "value": "[redacted]"}],
    ]
    for secret in "postgres", "shop_dev", "123456":
        results = json.loads(json.dumps(shown).replace("[redacted]", secret))
        assert await echoed(tmp_path, COMMON, results) == shown
