// A host of MCP Apps for a browser, on the official bridge. It calls one tool, and shows its app.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import * as apps from "@modelcontextprotocol/ext-apps/app-bridge";

globalThis.showApp = async (url, name) => {
  const info = { name: "host", version: "1" };
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [apps.RESOURCE_MIME_TYPE] } };
  const client = new Client(info, { capabilities: { extensions } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const { tools } = await client.listTools();
  const uri = apps.getToolUiResourceUri(tools.find((tool) => tool.name === name));
  const [page] = (await client.readResource({ uri })).contents;
  const result = await client.callTool({ name, arguments: {} });

  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox = "allow-scripts";
  const bridge = new apps.AppBridge(client, info, { serverTools: {} });
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new apps.PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = page.text;
  return { uri, mimeType: page.mimeType, meta: page._meta };
};
