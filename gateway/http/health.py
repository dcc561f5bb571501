"""The health report: the gateway's own state, and each feature's."""

from starlette.responses import Response

from fanlight.capabilities.features.declarations import Health
from fanlight.protocols.http import json_response

from ..runtime import Runtime


def health_response(runtime: Runtime) -> Response:
    """Report health. A degraded replica still gives 200, so that a balancer keeps it.

    One that is starting gives 503, so that a balancer prefers those that have the docs.
    """
    parts = [part.health() for part in (runtime.backend, runtime.auth, runtime.audit) if part]
    parts += [f.health(runtime.services) for f in runtime.manifest.features if f.health]
    if runtime.dispatcher.threads.is_exhausted:
        parts.append(Health({}, "Slow handlers hold all the threads that they may use."))
    report = {name: value for part in parts for name, value in part.fields.items()}
    if reasons := [part.problem for part in parts if part.problem]:
        report["reasons"] = reasons
    if any(part.is_starting for part in parts):
        response = json_response({"status": "starting", **report}, 503)
        response.headers["retry-after"] = "1"
    else:
        response = json_response({"status": "degraded" if reasons else "ok", **report})
    response.headers["cache-control"] = "no-store"
    return response
