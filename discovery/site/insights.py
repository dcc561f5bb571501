"""`/-/insights`: the report of the `insights` capability as a page, as JSON and as CSV."""

from dataclasses import replace
from email.utils import formatdate
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from fanlight.capabilities import Failure, Forbidden, InvalidInput, Unauthorized
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.threads import Threads
from fanlight.content.failures import ResourceNotFound
from fanlight.content.insights.report import Row
from fanlight.content.text.spreadsheets import to_csv
from fanlight.content.tools.insights import SCOPE, USUAL_DAYS
from fanlight.content.tools.names import INSIGHTS

from .. import routes
from ..resources import HTML, JSON, Resource, json_resource, negotiate, resource, response_of
from ..view import SiteView
from .html_pages import html_page

CSV = "text/csv"
PATHS = {routes.INSIGHTS: None, f"{routes.INSIGHTS}.json": JSON, f"{routes.INSIGHTS}.csv": CSV}
_NOT_KEPT = "There are no insights. Start the gateway with --feedback or --question-log FILE."
_NO_KEYS = (
    f"The insights need a key with the scope {SCOPE}, and this gateway has no keys. "
    "Set one in FANLIGHT_API_KEYS."
)


async def respond(
    request: Request, view: SiteView, dispatcher: Dispatcher, threads: Threads
) -> Response:
    form = PATHS[view.path] or negotiate(request.headers.get("accept", ""), JSON, HTML, CSV)
    days = request.query_params.get("days", str(USUAL_DAYS))
    try:
        report = await _report(view, dispatcher, days, rows=form == CSV)
        render = partial(_render, view, form, days, report)
    except Failure as failure:
        is_for_sign_in = isinstance(failure, Unauthorized | Forbidden)
        if form != HTML or (is_for_sign_in and view.identity.signs_in_browsers):
            raise
        values: dict[str, Any] = {"report": None, "problem": failure.message}
        render = partial(html_page, "insights.html", view, status=failure.http_status, **values)
    found = await threads.run(render, view.context.caller)
    fresh = {"cache-control": "no-store", "last-modified": formatdate(usegmt=True)}
    return response_of(replace(found, headers={**found.headers, **fresh}), vary="Accept")


async def _report(view: SiteView, dispatcher: Dispatcher, days: str, *, rows: bool) -> Any:
    if INSIGHTS not in view.registry.builtins:
        raise ResourceNotFound(_NOT_KEPT, suggestions=[])
    if not view.identity.accepts_keys:
        raise Unauthorized(_NO_KEYS)
    if not days.isdecimal() or len(days) > 9:
        raise InvalidInput.of([("days", "Give a whole number, such as 90")])
    return await dispatcher.call_builtin(INSIGHTS, {"days": int(days), "rows": rows}, view.context)


def _render(view: SiteView, form: str, days: str, report: Any) -> Resource:
    if form == HTML:
        return html_page("insights.html", view, report=report, days=int(days))
    if form == JSON:
        return json_resource(report)
    rows = ([row[column] or "" for column in Row.model_fields] for row in report["rows"])
    # Without the mark at its start, Excel does not read the file as UTF-8.
    text = to_csv(Row.model_fields, rows).encode("utf-8-sig")
    return resource(
        text, CSV, headers={"content-disposition": 'attachment; filename="insights.csv"'}
    )
