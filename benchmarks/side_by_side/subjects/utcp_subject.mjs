// @utcp/code-mode in process, speaking the line protocol of driver.py.
import { createInterface } from "node:readline";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import { addFunctionToUtcpDirectCall } from "@utcp/direct-call";
import { tools } from "./tools.mjs";

const reply = console.log;
console.log = () => {}; // The library logs every call.

const parameters = { add: ["a", "b"], search: ["query"], read: ["id"], backlinks: ["slug"] };
const manual = Object.entries(parameters).map(([name, keys]) => {
  addFunctionToUtcpDirectCall(name, async (...values) =>
    tools[name](Object.fromEntries(keys.map((key, n) => [key, values[n]]))),
  );
  return {
    name,
    description: name,
    inputs: { type: "object", properties: Object.fromEntries(keys.map((key) => [key, {}])) },
    tool_call_template: { call_template_type: "direct-call", callable_name: name },
  };
});
addFunctionToUtcpDirectCall("manual", async () => ({ utcp_version: "1.0.0", tools: manual }));
const client = await CodeModeUtcpClient.create();
await client.registerManual({ name: "tools", call_template_type: "direct-call", callable_name: "manual" });

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  const runs = [];
  for (let n = 0; n < order.runs; n++) {
    const started = performance.now();
    const { result } = await client.callToolChain(order.code);
    runs.push({ result, ms: performance.now() - started });
  }
  reply(JSON.stringify(runs));
}
