// What each turn of a call looks like. Every function gives the parts of one view.

import { counted, element, signInLink } from "./dom.js";
import { stringify } from "./json.js";

const LONGEST_COLOURED = 100_000;
const LONGEST_RECALLED = 200;
const EARLIER_CALLS = "The program's earlier calls have run.";

function json(value) {
  const text = stringify(value, "  ");
  if (text.length > LONGEST_COLOURED) return [text];
  return text.split(/("[^"\\]*(?:\\.[^"\\]*)*":?)/).map((piece, place) => {
    const kind = piece.endsWith(":") ? "t-key" : "t-string";
    return place % 2 ? element("span", { class: kind }, piece) : piece;
  });
}

function panel(title, pieces) {
  const code = element("code");
  for (const piece of pieces) code.append(piece);
  const block = element("div", { class: "code" }, element("pre", { tabindex: 0 }, code));
  const heading = element("p", { class: "code-title" }, title);
  return element("div", { "data-panel": title }, heading, block);
}

/** What a program did on the way, which both its result and its failure report. */
function trace(report) {
  const logs = report.get("logs");
  const line = (call) => `${call.get("name")}: ${call.get("error") ?? call.get("status")}`;
  const calls = report.get("toolCalls").map(line);
  return [
    logs.length && panel("Logs", [logs.join("\n")]),
    calls.length && panel("Tool calls", [calls.join("\n")]),
  ];
}

function details(failure, ...shownElsewhere) {
  const rest = new Map(failure);
  for (const name of ["_tag", "message", ...shownElsewhere]) rest.delete(name);
  return rest.size && panel("Details", json(rest));
}

export function status(kind, label, text) {
  const attributes = { class: `status ${kind}`, tabindex: -1 };
  return element("p", attributes, element("strong", {}, label), " ", text);
}

export function note(...children) {
  return element("p", { class: "aside" }, ...children);
}

export function succeeded(result, milliseconds, { isProgram }) {
  const time = `in ${Math.round(milliseconds).toLocaleString("en")} ms`;
  if (!isProgram) return [status("good", "Done", time), panel("Result", json(result))];
  const calls = counted(result.get("toolCalls").length, "tool call");
  const cut = result.get("truncated") ? " The logs were cut short." : "";
  const done = status("good", "Done", `${time}, with ${calls}.${cut}`);
  return [done, panel("Result", json(result.get("result"))), ...trace(result)];
}

export function signedOut() {
  return [status("bad", "Not signed in", "Your sign-in may have expired."), note(signInLink())];
}

export function failed(failure, { isProgram, isReadOnly, hasKey }) {
  const [tag, message, line] = ["_tag", "message", "line"].map((name) => failure.get(name));
  const signIn = tag === "Unauthorized" && !hasKey && signInLink();
  // The usual message is advice for a program. Any other has a reason of its own.
  if (signIn && message.includes("Authorization: Bearer")) return signedOut();
  if (isProgram && failure.get("kind") === "Cancelled") {
    const calls = counted(failure.get("toolCalls").length, "tool call");
    return [status("ask", "Stopped", `after ${calls}.`), ...trace(failure)];
  }
  if (isProgram && tag === "ExecuteError") {
    const text = line ? `Line ${line}: ${message}` : message;
    return [status("bad", tag, text), ...trace(failure), details(failure, "logs", "toolCalls")];
  }
  const isUncertain = tag === "InternalError" && !isReadOnly;
  return [
    status("bad", tag, message),
    signIn && note(signIn),
    isUncertain && note("Part or all of the call may have run."),
    details(failure),
  ];
}

export function lost(cause, { isReadOnly }) {
  const advice = isReadOnly
    ? "This call only reads, so it is safe to try again."
    : "The call was sent, so it may have run. Check before you repeat it.";
  return [status("ask", "No answer", `${cause} ${advice}`)];
}

export function stopped({ isReadOnly }) {
  const text = isReadOnly ? "This call only reads." : "Part or all of it may have run, or still run.";
  return [status("ask", "Stopped", text)];
}

/** `refusal` says why the gateway did not take the request to cancel a program. */
export function cancelling(refusal) {
  if (refusal) return status("bad", "Not stopped", refusal);
  return status("ask", "Stopping", "A write that has begun runs to its end. The outcome will show here.");
}

const nameIn = (question) => question.get("capability") ?? "the call";

/** The call that waits, which a program or a handler may have made in place of the one sent. */
function waitingCall(question, params, { name }) {
  const input = question.get("input") ?? (question.get("capability") === name && params);
  return input && panel(`Input of ${nameIn(question)}`, json(input));
}

function pageLink(question, text) {
  const url = question.get("approvalUrl");
  return url && element("a", { href: url, target: "_blank" }, text);
}

export function question(asked, params, traits) {
  const [prompt, call] = [asked.get("prompt"), waitingCall(asked, params, traits)];
  if (!traits.isProgram) return [status("ask", "Approval needed", prompt), call];
  const text = `${EARLIER_CALLS} If you decline, this one throws ApprovalDenied. `;
  const link = pageLink(asked, "Open its approval page");
  return [status("ask", "Paused for approval", prompt), call, note(text, link)];
}

export function queued(pending, params, traits) {
  const time = new Date().toLocaleTimeString();
  const text = `At ${time}, nobody else had answered, and ${nameIn(pending)} had not run.`;
  return [
    status("ask", "Waiting for an approver", pending.get("prompt")),
    waitingCall(pending, params, traits),
    note(text, " ", traits.isProgram && `${EARLIER_CALLS} `, pageLink(pending, "The approvers' page")),
  ];
}

/** A line that tells one of a program's answers from the others. */
export function answerText(question, isYes, isFromPage) {
  const input = stringify(question.get("input") ?? null);
  const brief = input.length > LONGEST_RECALLED ? `${input.slice(0, LONGEST_RECALLED)}…` : input;
  const where = isFromPage ? " on its page" : "";
  return `${isYes ? "Approved" : "Declined"}${where}: ${nameIn(question)} ${brief}`;
}

export function withdrawn(isFromPage) {
  return [status("ask", isFromPage ? "Declined on its page" : "Cancelled", "Nothing was done.")];
}

export function over(question, standing, { isProgram }) {
  const name = nameIn(question);
  const [label, text] =
    standing === "expired"
      ? ["Expired", `Unless it was approved elsewhere in time, ${name} did not run.`]
      : ["No longer waiting", `This was answered elsewhere, or has lapsed, so ${name} may have run.`];
  const rest = `${EARLIER_CALLS} If it was answered elsewhere, the program went on there.`;
  return [status("ask", label, text), isProgram && note(rest)];
}

/** A report of progress in words, such as "1,024 of 2,048: packing". */
export function progressText(report) {
  const grouped = ({ text }) => text.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));
  const counts = [report.get("done"), report.get("total")].filter(Boolean);
  const count = counts.map((number) => grouped(number).replace(/\.0$/, "")).join(" of ");
  return [count, report.get("message")].filter(Boolean).join(": ");
}

export function working(report) {
  const bar = element("progress", { "aria-label": "Progress" });
  const total = Number(report?.get("total"));
  if (total > 0) Object.assign(bar, { max: total, value: Number(report.get("done")) });
  return [status("ask", "Working", report && progressText(report)), bar];
}
