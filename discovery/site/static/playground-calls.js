// One call from its form to its end, through any progress and questions on the way.

import { addCopyButtons } from "./blocks.js";
import { button, element } from "./dom.js";
import { formFor } from "./playground-forms.js";
import { keyHeaders } from "./playground-key.js";
import * as views from "./playground-outcomes.js";
import { randomId, send } from "./playground-rpc.js";
import { isOver, nextStanding, standingOf } from "./playground-standing.js";

// The gateway gives these before it spends an answer's token, so the question still stands.
const TRY_AGAIN = ["RateLimited", "Busy"];
// Only the process that got a request knows its repeat. Another finds the token spent.
const RESENT =
  "If the connection dropped, the browser may have sent your answer twice, and the first may have run.";

export function show(form, parts) {
  const outcome = form.querySelector(":scope > .outcome");
  const hadFocus = outcome.contains(document.activeElement);
  outcome.replaceChildren(...parts.filter(Boolean));
  addCopyButtons(outcome);
  // The status takes the focus, so that a second key press cannot answer the next question.
  const status = outcome.querySelector(".status");
  if (hadFocus) status.focus({ preventScroll: true });
  if (form.contains(document.activeElement)) status.scrollIntoView({ block: "nearest" });
}

export function isBusy(form) {
  return "busy" in form.dataset;
}

/** An approval is for the input and the key that were sent, whatever the page holds by now. */
export class Call {
  #form;
  #params;
  #onFailure;
  #traits;
  #headers = keyHeaders();
  #answers = [];
  #milliseconds = 0;
  #queuedAs;

  constructor(form, params, onFailure) {
    this.#form = form;
    this.#params = params;
    this.#onFailure = onFailure;
    this.#traits = {
      name: form.dataset.method,
      hasKey: "Authorization" in this.#headers,
      isProgram: "runsPrograms" in form.dataset,
      isReadOnly: "readOnly" in form.dataset,
      isInterruptible: "interruptible" in form.dataset,
    };
    if (this.#traits.isProgram) this.#headers = { ...this.#headers, "Fanlight-Run": randomId() };
  }

  async start() {
    this.#finish(await this.#run());
  }

  /** With an `answer` to a form, that is sent in place of the input. */
  #send(token, answer, options) {
    const tokens = token && { [answer ? "Input-Token" : "Approval-Token"]: token };
    const headers = { ...this.#headers, ...tokens };
    return send(this.#traits.name, answer ?? this.#params, { headers, ...options });
  }

  #show(parts) {
    const answers = this.#traits.isProgram ? this.#answers : [];
    show(this.#form, [...answers.map((answer) => views.note(answer)), ...parts]);
  }

  async #run(token, answer) {
    const stopping = new AbortController();
    const progress = element("div", {}, ...views.working());
    const actions = element("div", { class: "actions" });
    const tooLate = "The call has been sent, and runs to its end. Its outcome will show here.";
    const cancel = () => {
      if (this.#traits.isProgram) this.#cancelProgram(actions);
      else if (this.#traits.isInterruptible) stopping.abort();
      else actions.replaceWith(views.status("ask", "Too late", tooLate));
    };
    if (token || this.#traits.isInterruptible) actions.append(button("Cancel", cancel));
    this.#show([progress, actions]);

    let report;
    const onProgress = (made) => progress.replaceChildren(...views.working((report = made)));
    const started = performance.now();
    this.#setBusy(true);
    const outcome = await this.#send(token, answer, { signal: stopping.signal, onProgress });
    this.#setBusy(false);
    this.#milliseconds += performance.now() - started;
    return { ...outcome, report, wasStopped: stopping.signal.aborted };
  }

  /** Its own request stays open, since only that reply can say what became of its writes. */
  async #cancelProgram(actions) {
    const { failure, lost } = await send("rpc.cancel", new Map(), { headers: this.#headers });
    actions.nextSibling?.remove();
    actions.after(views.cancelling(lost ?? failure?.get("message")));
  }

  #setBusy(busy) {
    this.#form.toggleAttribute("data-busy", busy);
    this.#form.querySelector(":scope > .actions > .primary").ariaDisabled = busy;
  }

  #finish({ result, failure, lost, report, wasStopped }, remark) {
    const traits = this.#traits;
    if (lost) {
      const last = report && views.note(`The last report was ${views.progressText(report)}`);
      this.#show([...(wasStopped ? views.stopped(traits) : views.lost(lost, traits)), last]);
    } else if (!failure) {
      this.#show(views.succeeded(result, this.#milliseconds, traits));
    } else if (failure.get("_tag") === "ApprovalRequired" && failure.get("approvalToken")) {
      this.#ask(failure);
    } else if (failure.get("_tag") === "ApprovalPending") {
      this.#waitForApprover(failure);
    } else if (failure.get("_tag") === "InputRequired") {
      this.#askForInput(failure);
    } else {
      this.#show([...views.failed(failure, traits), remark && views.note(remark)]);
      this.#onFailure?.(failure);
    }
  }

  async #ask(question, refusal, known) {
    const approve = button("Approve", () => this.#answer(question, true), "primary");
    const no = this.#traits.isProgram ? "Decline" : "Cancel";
    const decline = button(no, () => this.#answer(question, false));
    const actions = element("div", { class: "actions" }, approve, decline);
    this.#show([
      refusal && views.status("bad", refusal.get("_tag"), refusal.get("message")),
      ...views.question(question, this.#params, this.#traits),
      actions,
    ]);
    const isShown = () => this.#form.contains(actions);
    const standing = await nextStanding(question, this.#headers, known, isShown);
    if (standing) this.#answer(question, standing === "confirmed");
  }

  async #standingOf(question) {
    this.#show(views.working());
    this.#setBusy(true);
    return standingOf(question, this.#headers).finally(() => this.#setBusy(false));
  }

  /** A no is sent even to a question that is over, so that the next call does not meet its end. */
  async #answer(question, wantsYes) {
    const standing = await this.#standingOf(question);
    if (standing === "signed out") return this.#show(views.signedOut());
    const isYes = wantsYes && ["waiting", "confirmed"].includes(standing);
    const isFromPage = standing === (isYes ? "confirmed" : "declined");
    const count = this.#answers.length;
    if (!isOver(standing)) this.#answers.push(views.answerText(question, isYes, isFromPage));

    const outcome = await this.#run(`${isYes ? "" : "no:"}${question.get("approvalToken")}`);
    const tag = outcome.failure?.get("_tag");
    const isRefused = ["ApprovalDenied", "Unauthorized", ...TRY_AGAIN].includes(tag);
    if (isRefused) this.#answers.length = count;
    if (isOver(standing) && (isRefused || outcome.lost)) {
      return this.#show(views.over(question, standing, this.#traits));
    }
    if (!isYes && !this.#traits.isProgram) return this.#show(views.withdrawn(isFromPage));
    // A handler can give these too, and the token is spent by then.
    if (TRY_AGAIN.includes(tag) && !isOver(await this.#standingOf(question))) {
      return this.#ask(question, outcome.failure, standing);
    }
    this.#finish(outcome, tag === "ApprovalDenied" && RESENT);
  }

  #waitForApprover(pending) {
    const [id, { isProgram }] = [pending.get("approvalId"), this.#traits];
    const isAskedAnew = !isProgram && id !== (this.#queuedAs ?? id);
    this.#queuedAs = id;
    // With the id, a program that has gone on in another tab is not started again.
    const repeat = async () => this.#finish(await this.#run(isProgram && id));
    this.#show([
      isAskedAnew && views.note("The earlier request has expired, or has run elsewhere. This is a new one."),
      ...views.queued(pending, this.#params, this.#traits),
      element("div", { class: "actions" }, button("Go on if answered", repeat, "primary")),
    ]);
  }

  #askForInput(question, refusal, earlier) {
    const token = question.get("inputToken");
    const reply = async (sent, answer) => {
      const outcome = await this.#run(sent, answer);
      if (!TRY_AGAIN.includes(outcome.failure?.get("_tag"))) return this.#finish(outcome);
      this.#askForInput(question, outcome.failure, form);
    };
    const form = earlier ?? formFor(question, () => submit());
    const [fields, read] = form;
    const submit = () => reply(token, read());
    const decline = button("Decline", () => reply(`no:${token}`, new Map()));
    this.#show([
      refusal && views.status("bad", refusal.get("_tag"), refusal.get("message")),
      views.status("ask", "Input needed", question.get("prompt")),
      fields,
      element("div", { class: "actions" }, button("Answer", submit, "primary"), decline),
    ]);
  }
}
