// How a question stands, which can change on its approval page, in another tab, or with time.

import { fetchText } from "./playground-key.js";

const POLL_MILLISECONDS = 1000;

/** The gateway's word for it, or "signed out". It counts as "waiting" if there is no telling. */
export async function standingOf(question, headers) {
  const url = question.get("approvalUrl");
  // A handler may pass on another gateway's question.
  if (!url?.startsWith(document.querySelector(".workbench").dataset.base)) return "waiting";
  const onError = (error) => (error.remedy ? "signed out" : "waiting");
  return fetchText(`${new URL(url).pathname}?status`, headers).catch(onError);
}

/** Whether its token is spent, so that no answer from here can count. */
export function isOver(standing) {
  return ["used", "closed", "expired"].includes(standing);
}

/** Resolves to the next standing after the `known` one, or to undefined once it is not shown. */
export async function nextStanding(question, headers, known, isShown) {
  while (isShown()) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const standing = isShown() && (await standingOf(question, headers));
    if (isShown() && ![known, "waiting"].includes(standing)) return standing;
  }
  return undefined;
}
