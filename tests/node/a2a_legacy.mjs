// Drives a gateway with the npm client for A2A 0.3, and prints what it saw as JSON.
import * as sdk from "a2a-sdk-0.3/client";

import { report } from "./a2a_scenario.mjs";

const message = (content, taskId) => ({
  kind: "message",
  messageId: crypto.randomUUID(),
  taskId,
  role: "user",
  parts: [
    typeof content === "string" ? { kind: "text", text: content } : { kind: "data", data: content },
  ],
});

await report(sdk, (client) => ({
  send: (content, { taskId, blocking = true } = {}) =>
    client.sendMessage({ message: message(content, taskId), configuration: { blocking } }),
  stream: (content, taskId) => client.sendMessageStream({ message: message(content, taskId) }),
  kind: (event) => event.kind.replace("-update", "Update"),
  state: (task) => task.status.state,
  values: (parts) => parts.map((part) => part.text ?? part.data),
}));
