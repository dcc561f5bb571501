"""The health report: the gateway's own state, and each feature's."""

from starlette.responses import Response

from fanlight.capabilities import Caller, Context
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.features.declarations import Health
from fanlight.protocols.http import json_response

from ..runtime import Runtime

METRICS_SCOPE = "metrics"


def may_read_metrics(caller: Caller) -> bool:
    # An authenticator that gives no scopes has only one kind of caller to let in.
    return caller.holds([METRICS_SCOPE] if caller.scopes or caller.credential else [])


def health_response(runtime: Runtime, context: Context) -> Response:
    """Report health. A degraded replica still gives 200, so that a balancer keeps it.

    One that is starting gives 503, so that a balancer prefers those that have the docs.
    """
    parts = [part.health() for part in (runtime.backend, runtime.auth, runtime.audit) if part]
    parts += [f.health(runtime.services) for f in runtime.manifest.features if f.health]
    parts.append(Health({}, runtime.settings_file.problem))
    if runtime.dispatcher.threads.is_exhausted:
        parts.append(Health({}, "Slow handlers hold all the threads that they may use."))
    report = {name: value for part in parts for name, value in part.fields.items()}
    viewer = OPERATOR if may_read_metrics(context.caller) else context.caller
    if viewer.authenticated or not runtime.settings.private:
        report |= {name: value for part in parts for name, value in part.details(viewer).items()}
    if reasons := [part.problem for part in parts if part.problem]:
        report["reasons"] = reasons
    if any(part.is_starting for part in parts):
        response = json_response({"status": "starting", **report}, 503)
        response.headers["retry-after"] = "1"
    else:
        response = json_response({"status": "degraded" if reasons else "ok", **report})
    response.headers["cache-control"] = "no-store"
    return response
