"""Checks a 0.3 message against the SDK's schemas for that version. Slower still to import."""

from typing import Any

from a2a.compat.v0_3 import a2a_v0_3_pb2, conversions, types
from a2a.compat.v0_3.proto_utils import FromProto
from pydantic import ValidationError

from fanlight.capabilities import InvalidInput

from .agent import Send
from .reading import check_required, outline, parse, to_send
from .wires import Json


def read_rpc_send(params: Json) -> Send:
    try:
        checked = types.MessageSendParams.model_validate(outline(params))
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
        raise InvalidInput.of((".".join(map(str, f["loc"])), f["msg"]) for f in faults) from None
    return _upgrade(checked, [part.get("data") for part in params["message"]["parts"]])


def read_rest_send(params: Json) -> Send:
    request = parse(outline(params), a2a_v0_3_pb2.SendMessageRequest())
    if not all(part.WhichOneof("part") for part in request.request.content):
        raise InvalidInput.of([("message.content", "Each part needs `text` or `data`")])
    if not request.request.content:
        raise InvalidInput.of([("message.content", "Send at least one part")])
    # Protobuf's JSON takes a field by either of its names.
    message = params.get("message") or params["request"]
    data = [(part.get("data") or {}).get("data") for part in message["content"]]
    return _upgrade(FromProto.message_send_params(request), data)


def _upgrade(params: types.MessageSendParams, data: list[Any]) -> Send:
    request = conversions.to_core_send_message_request(
        types.SendMessageRequest(id=0, params=params)
    )
    check_required(request)
    return to_send(request, data)
