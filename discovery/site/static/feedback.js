// "Was this helpful?" A vote is sent at once, and again with its comment, which then replaces it.

import { explain, NO_REPLY } from "./requests.js";

let sending = Promise.resolve();

/** Marks the vote that a form's data holds. */
export function showVote(form) {
  for (const button of form.querySelectorAll("[aria-pressed]")) {
    button.ariaPressed = button.value === form.dataset.helpful;
  }
}

async function send(form, helpful, withComment) {
  const { comment, ...subject } = Object.fromEntries(new FormData(form));
  const [status, box] = [".feedback-status", ".comment"].map((name) => form.querySelector(name));
  // A change of vote keeps a comment that was sent, and sends none that is still being written.
  const said = withComment ? comment : form.dataset.comment;
  const body = JSON.stringify({ ...subject, helpful: helpful === "true", comment: said, receipt: form.dataset.receipt });
  const options = { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch(form.getAttribute("action"), options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) return status.replaceChildren("That was not sent. ", ...explain(reply ?? NO_REPLY));

  Object.assign(form.dataset, { helpful }, reply?.receipt && { receipt: reply.receipt }, said && { comment: said });
  showVote(form);
  status.textContent = withComment ? "Thank you. Your comment was sent." : "Thank you.";
  if (withComment) form.querySelector("[aria-pressed=true]").focus();
  box.hidden = withComment || Boolean(said);
  if (!box.hidden) box.scrollIntoView({ block: "nearest" });
}

/** Serves every such form under `root`, now and later. */
export function addFeedback(root) {
  root.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.matches(".feedback")) return;
    event.preventDefault();
    const vote = event.submitter.value;
    // In turn, so that a second click has the first one's receipt.
    sending = sending.then(() => send(form, vote || form.dataset.helpful, !vote));
  });
}
