// Drives a gateway with the npm client for A2A 1.0, and prints what it saw as JSON.
import { Role, TaskState } from "@a2a-js/sdk";
import * as sdk from "@a2a-js/sdk/client";

import { report } from "./a2a_scenario.mjs";

const message = (content, taskId = "") => ({
  messageId: crypto.randomUUID(),
  taskId,
  role: Role.ROLE_USER,
  parts: [{ content: { $case: typeof content === "string" ? "text" : "data", value: content } }],
});

await report(sdk, (client) => ({
  send: (content, { taskId, blocking = true } = {}) =>
    client.sendMessage({
      message: message(content, taskId),
      configuration: { returnImmediately: !blocking },
    }),
  stream: (content, taskId) => client.sendMessageStream({ message: message(content, taskId) }),
  kind: (event) => event.payload.$case,
  state: (task) =>
    TaskState[task.status.state].replace("TASK_STATE_", "").replace("_", "-").toLowerCase(),
  values: (parts) => parts.map((part) => part.content.value),
}));
