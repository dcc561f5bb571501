// A call whose numbers stay exact, and which tells a failure from a reply that never came.

import { rpc } from "./dom.js";
import { parse, stringify } from "./json.js";

/** The data of the event that ends a stream. The gateway writes each as a name and one line. */
async function lastEvent(response, onProgress) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "", piece; !(piece = await reader.read()).done; ) {
    const events = (unread + piece.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name === "progress") onProgress(parse(data));
      else if (name) return data;
    }
  }
  throw new Error("The stream ended early.");
}

/** Undefined if the text is not the gateway's: a proxy's error page can be JSON too. */
function outcomeOf(text) {
  try {
    const reply = parse(text);
    if (reply.get("jsonrpc") !== "2.0") return undefined;
    if (reply.has("result")) return { result: reply.get("result") };
    const failure = reply.get("error").get("data");
    if (failure.get("_tag") === "AlreadyReceived") return { lost: "The connection dropped." };
    return failure.has("_tag") ? { failure } : undefined;
  } catch {
    return undefined;
  }
}

export function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Resolves to `{result}`, `{failure}`, or `{lost}` with what happened in place of an answer. */
export async function send(method, params, { headers, signal, onProgress }) {
  const message = new Map(Object.entries({ jsonrpc: "2.0", id: 1, method, params }));
  const Accept = "application/json, text/event-stream";
  // By this the gateway knows a request that the browser has repeated by itself.
  const attempt = { "Fanlight-Attempt": randomId() };
  let response;
  try {
    response = await fetch(rpc, {
      method: "POST",
      headers: { "Content-Type": "application/json", Accept, ...attempt, ...headers },
      body: stringify(message),
      signal,
    });
    const isStream = response.headers.get("Content-Type")?.startsWith("text/event-stream");
    const text = await (isStream ? lastEvent(response, onProgress) : response.text());
    const foreign = `The reply, with HTTP status ${response.status}, is not one of the gateway's.`;
    return outcomeOf(text) ?? { lost: foreign };
  } catch {
    return { lost: response ? "The reply was cut short." : "The connection failed." };
  }
}
