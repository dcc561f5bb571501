"""`[grants]` turns claims into scopes."""

import httpx
import pytest

from fanlight.capabilities import Caller, Context, capability, inject
from fanlight.gateway import Gateway, Settings, SetupError
from support.waiting import wait_until

CLAIMS = {
    "groups": ["dev-team", "/org/a:b"],
    "realm_access": {"roles": ["admin"]},
    "https://example.com/roles": "editor",
    "cognito:groups": ["red"],
    "project": {"roles": {"owner": {"1": "a"}, "guest": False}},
    "scope": "read write",
    "is_staff": True,
    "name": "groups:finance",
    "email": "ann@example.com",
    "email_verified": False,
}
MET = """* groups:dev-team groups:/org/a:b realm_access.roles:admin https://example.com/roles:editor
    cognito:groups:red project.roles:owner scope:write is_staff:true"""
UNMET = "groups:dev_team groups:finance roles:admin project.roles:guest email:ann@example.com"


@capability(read_only=True)
def scopes(context: Context = inject()) -> list[str]:
    """List the caller's scopes."""
    return sorted(context.caller.scopes)


@capability(read_only=True, scopes=["files:write"])
def write() -> bool:
    """Write."""
    return True


async def test_each_form_of_claim_earns_its_scopes_and_no_key_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (
        f'"{condition}" = ["s{n}"]' for n, condition in enumerate([*MET.split(), *UNMET.split()])
    )
    (tmp_path / "fanlight.toml").write_text("\n".join(["[grants]", *rows]))
    async with Gateway(capabilities=[scopes], settings=Settings(no_code_mode=True)) as gateway:
        held = await gateway.call(
            "scopes", caller=Caller("ann", True, scopes=["own"], claims=CLAIMS)
        )
        assert held == ["own", *(f"s{n}" for n in range(len(MET.split())))]
        for other in Caller("ip:1", claims=CLAIMS), Caller("key:a", True, credential="key"):
            assert await gateway.call("scopes", caller=other) == []


@pytest.mark.parametrize(
    ("table", "message"),
    [('staff = ["a"]', 'write "CLAIM:VALUE"'), ('"groups:a" = ["a b"]', "is no scope")],
)
def test_a_mistake_stops_the_start(tmp_path, monkeypatch, table, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fanlight.toml").write_text(f"[grants]\n{table}")
    with pytest.raises(SetupError, match=message):
        Gateway()


def test_the_file_is_followed_for_tokens_and_browsers(company, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "fanlight.toml").write_text('[grants]\n"groups:support" = ["files:write"]')
    chosen = {"oauth_issuer": company.issuer, "oauth_client_id": "team", "no_rate_limits": True}
    settings = Settings(**chosen, no_code_mode=True)
    url = company.host(lambda url: Gateway(capabilities=[write], settings=settings))
    with httpx.Client(follow_redirects=True) as cy:
        cy.post(cy.get(f"{url}/-/sign-in/issuer").url, data={"user": "cy"})
        bob = {"authorization": f"Bearer {company.login.issue('bob', url)}"}

        def allowed():
            replies = cy.get(f"{url}/api/write"), httpx.get(f"{url}/api/write", headers=bob)
            return [reply.is_success for reply in replies]

        def health():
            return httpx.get(f"{url}/-/health").json()

        assert allowed() == [True, False]
        assert (
            "scopes_supported" not in httpx.get(f"{url}/.well-known/oauth-protected-resource").text
        )
        file.write_text('[grants]\n"groups:finance" = "files:write"')
        wait_until(lambda: allowed() == [False, True])
        for mistake in '[grant]\n"*" = "files:write"', "[grants":
            file.write_text(mistake)
            wait_until(lambda: "fanlight.toml has a mistake" in str(health()))
            assert allowed() == [False, True]
        file.unlink()
        wait_until(lambda: "It is missing" in caplog.text)
        assert allowed() == [False, True]
        file.write_text("")
        wait_until(lambda: health()["status"] == "ok")
        assert allowed() == [False, False]
