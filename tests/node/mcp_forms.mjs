// Calls tools with both npm clients in their default settings, and fills in each form with a name.
// Usage: node mcp_forms.mjs URL TOOL...
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, ...tools] = process.argv.slice(2);
const said = [];
for (const [Kind, Transport, request] of [
  [Client, StreamableHTTPClientTransport, ElicitRequestSchema],
  [current.Client, current.StreamableHTTPClientTransport, "elicitation/create"],
]) {
  const client = new Kind({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(request, () => ({ action: "accept", content: { name: "Ann" } }));
  await client.connect(new Transport(new URL(url)));
  for (const name of tools) said.push((await client.callTool({ name, arguments: {} })).structuredContent);
  await client.close();
}
console.log(JSON.stringify(said));
