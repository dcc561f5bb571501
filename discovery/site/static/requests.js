// Requests to the gateway from the search box and from feedback, and what to say when one fails.

import { signInLink } from "./dom.js";

const LINES = "application/x-ndjson";
export const NO_REPLY = { message: "The gateway did not answer. Check your connection." };

// The gateway has escaped and sanitised it, as it does any page.
const trusted = { createHTML: (html) => html };
let policy;

export function parseHtml(html) {
  policy ??= window.trustedTypes?.createPolicy("fanlight", trusted) ?? trusted;
  const template = document.createElement("template");
  template.innerHTML = policy.createHTML(html);
  return template.content;
}

/** Gives the words, and any link, that tell a reader of a failure. */
export function explain(failure) {
  if (failure._tag === "Unauthorized") return ["Your sign-in has expired. ", signInLink()];
  return [failure.message ?? NO_REPLY.message];
}

/** Yields each line of a response as JSON. */
async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Takes the findings as HTML, or a failure. */
export function readReply(html) {
  if (typeof html !== "string") return { failure: html };
  const [status, findings] = parseHtml(html).children;
  return { html, status: status.textContent, reader: status.dataset.reader, findings: [...findings.children] };
}

/** Yields findings with their status, or a failure. While a model writes, it yields for each new sentence. */
export async function* lookUp(address, signal) {
  try {
    const response = await fetch(address, { signal, cache: "no-cache", headers: { accept: LINES } });
    if (response.headers.get("content-type") !== LINES) {
      yield readReply(await (response.ok ? response.text() : response.json()));
    } else for await (const reply of linesOf(response)) yield readReply(reply);
  } catch {
    yield { failure: NO_REPLY };
  }
}
