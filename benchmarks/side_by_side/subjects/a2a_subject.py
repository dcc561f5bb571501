"""The a2a-sdk's default handler, completing a task with the sum as Fanlight does."""

from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard
from starlette.applications import Starlette
from tools import add


class Adder(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        given = context.message.parts[0].data.struct_value["input"]
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([new_data_part({"result": await add(given["a"], given["b"])})])
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


card = AgentCard(
    name="bench",
    description="Adds.",
    version="1",
    supported_interfaces=[
        {"url": "/a2a", "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
    ],
    capabilities={"streaming": False},
    default_input_modes=["application/json"],
    default_output_modes=["application/json"],
    skills=[{"id": "add", "name": "add", "description": "Adds.", "tags": ["sum"]}],
)
handler = DefaultRequestHandler(Adder(), InMemoryTaskStore(), card)
app = Starlette(routes=create_jsonrpc_routes(handler, "/a2a"))
