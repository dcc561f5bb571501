"""How each upstream stands, for the health report and the metrics."""

from collections.abc import Callable, Mapping

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.features.declarations import Gauge

from .serving import Served


def details(served: Mapping[str, Served], viewer: Caller) -> dict[str, object]:
    """Show the operator all, and any other caller the upstreams of which it may use a tool."""
    found: dict[str, object] = {}
    for name, each in served.items():
        contracts = (tool.contract for tool in each.personal.get(viewer.id, each.tools))
        tools = sum(viewer.may_use(c.scopes, is_public=c.public) for c in contracts)
        usual = {"status": "down" if each.is_down else "up", "tools": tools}
        if viewer is OPERATOR:
            problem = each.supervisor.problem or next(iter(each.mistakes), None)
            found[name] = usual | {"sessions": each.supervisor.session_count, "problem": problem}
        elif tools:
            found[name] = usual
    return {"upstreams": found} if found else {}


def gauges(served: Mapping[str, Served]) -> list[Gauge]:
    figures: dict[str, tuple[str, Callable[[Served], float]]] = {
        "up": ("Whether an upstream is served in full.", lambda each: not each.is_down),
        "tools": ("The tools that it serves.", lambda each: len(each.tools)),
        "sessions": ("Callers' own sessions of it.", lambda each: each.supervisor.session_count),
    }
    return [
        Gauge(
            f"fanlight_upstream_{name}", about, "upstream", {n: read(s) for n, s in served.items()}
        )
        for name, (about, read) in figures.items()
    ]
