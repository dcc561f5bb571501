"""An upstream on the official SDK that uses all of MCP. Run as a script, it serves stdio."""

import asyncio
import warnings

from mcp import types
from mcp.server.apps import Apps
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

warnings.simplefilter("ignore")
PIXEL = types.ImageContent(data="iVBORw0KGgo=", mime_type="image/png")


class Person(BaseModel):
    name: str


def build():
    apps = Apps()
    apps.add_html_resource("ui://clock/page", "<p>Noon</p>", prefers_border=True)
    apps.tool(resource_uri="ui://clock/page", name="clock")(lambda: "noon")
    apps.tool(resource_uri="ui://clock/page", name="tick", visibility=["app"])(lambda: "tock")
    server = MCPServer("all", instructions="Greet people first.", extensions=[apps])

    @server.tool(
        title="Greet", icons=[types.Icon(src="https://example.com/i.png")], meta={"a/b": 1}
    )
    async def greet(ctx: Context) -> str:
        """Ask within a session."""
        answer = await ctx.elicit("Your name?", Person)
        return answer.data.name if answer.action == "accept" else answer.action

    @server.tool()
    async def rounds(ctx: Context) -> str | types.InputRequiredResult:
        """Ask in rounds."""
        if ctx.input_responses:
            return ctx.input_responses["who"].content["name"]
        form = types.ElicitRequestFormParams(
            message="?", requested_schema=Person.model_json_schema()
        )
        return types.InputRequiredResult(input_requests={"who": types.ElicitRequest(params=form)})

    @server.tool()
    async def think(ctx: Context) -> str:
        """Use the client's model and its roots, and log."""
        await ctx.debug("faint")
        await ctx.error("loud")
        message = types.SamplingMessage(role="user", content=types.TextContent(text="Hi"))
        said = await ctx.session.create_message(
            [message], max_tokens=5, related_request_id=ctx.request_id
        )
        return said.content.text

    @server.tool()
    async def declared(ctx: Context, seconds: float = 0) -> list[str]:
        """Name what the client has declared, after a while."""
        await asyncio.sleep(seconds)
        return sorted(ctx.session.client_params.capabilities.model_dump(exclude_none=True))

    @server.tool()
    async def folders(ctx: Context) -> list[str]:
        return [str(root.uri) for root in (await ctx.session.list_roots()).roots]

    @server.tool()
    def photo(fail: bool = False) -> types.CallToolResult:
        return types.CallToolResult(content=[PIXEL], is_error=fail, _meta={"c/d": 2})

    @server.tool()
    async def change(ctx: Context) -> None:
        server.add_tool(lambda: "new", name="added")
        await ctx.notify_tools_changed()
        await ctx.notify_resource_updated("notes://a")

    @server.resource("notes://{id}")
    def notes(id: str) -> str:
        if id == "gone":
            raise MCPError(-32002, "Not here.")
        return id

    @server.completion()
    async def complete(ref, argument, context):
        return types.Completion(values=[argument.value + end for end in ("pple", "-secret")])

    return server


if __name__ == "__main__":
    build().run()
