"""An MCP App: a tool whose result a host shows as a page, with a button that calls back.

fanlight serve --app tally.app:gateway
"""

from collections import Counter
from pathlib import Path

from fanlight.capabilities import capability, resource
from fanlight.gateway import Gateway

PAGE = "ui://tally/page.html"
votes: Counter[str] = Counter(tea=0, coffee=0)


@resource(PAGE, meta={"ui": {"prefersBorder": True}})
def tally_page() -> str:
    """The page that shows the votes."""
    return Path(__file__).with_name("page.html").read_text()


@capability(read_only=True, title="Show the vote", app=PAGE)
async def show_votes() -> dict[str, int]:
    """Show the vote on drinks, in which the user can take part."""
    return votes


@capability(meta={"ui": {"visibility": ["app"]}})
async def vote(drink: str) -> dict[str, int]:
    """Add a vote. Only the page calls this, so a model cannot vote."""
    if drink in votes:
        votes[drink] += 1
    return votes


gateway = Gateway("tally", capabilities=[tally_page, show_votes, vote])
