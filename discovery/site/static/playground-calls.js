// One call from its form to its end, through any progress and questions on the way.

import { addCopyButtons } from "./blocks.js";
import { button, element } from "./dom.js";
import { formFor } from "./playground-forms.js";
import { keyHeaders } from "./playground-key.js";
import * as views from "./playground-outcomes.js";
import { send } from "./playground-rpc.js";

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

  constructor(form, params, onFailure) {
    this.#form = form;
    this.#params = params;
    this.#onFailure = onFailure;
    this.#traits = {
      isProgram: "runsPrograms" in form.dataset,
      isReadOnly: "readOnly" in form.dataset,
      isInterruptible: "interruptible" in form.dataset,
    };
  }

  async start() {
    this.#finish(await this.#run());
  }

  /** With an `answer` to a form, that is sent in place of the input. */
  #send(token, answer, options) {
    const tokens = token && { [answer ? "Input-Token" : "Approval-Token"]: token };
    const headers = { ...this.#headers, ...tokens };
    return send(this.#form.dataset.method, answer ?? this.#params, { headers, ...options });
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
      if (this.#traits.isInterruptible) stopping.abort();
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

  #setBusy(busy) {
    this.#form.toggleAttribute("data-busy", busy);
    this.#form.querySelector(":scope > .actions > .primary").ariaDisabled = busy;
  }

  #finish({ result, failure, lost, report, wasStopped }) {
    const traits = this.#traits;
    if (lost) {
      const last = report && views.note(`The last report was ${views.progressText(report)}`);
      this.#show([...(wasStopped ? views.stopped(traits) : views.lost(lost, traits)), last]);
    } else if (!failure) {
      this.#show(views.succeeded(result, this.#milliseconds, traits));
    } else if (failure.get("_tag") === "ApprovalRequired" && failure.get("approvalToken")) {
      this.#ask(failure);
    } else if (failure.get("_tag") === "InputRequired") {
      this.#askForInput(failure);
    } else {
      const isSpent = failure.get("_tag") === "ApprovalDenied" && this.#answers.length > 0;
      this.#show([...views.failed(failure, traits), isSpent && views.note(RESENT)]);
      this.#onFailure?.(failure);
    }
  }

  #ask(question, refusal) {
    const token = question.get("approvalToken");
    const approve = button("Approve", () => this.#answer(question, "Approved", token), "primary");
    const decline = this.#traits.isProgram
      ? button("Decline", () => this.#answer(question, "Declined", `no:${token}`))
      : button("Cancel", () => this.#withdraw(token));
    this.#show([
      refusal && views.status("bad", refusal.get("_tag"), refusal.get("message")),
      ...views.question(question, this.#params, this.#traits),
      element("div", { class: "actions" }, approve, decline),
    ]);
  }

  async #answer(question, verdict, token) {
    this.#answers.push(`${verdict}: ${question.get("prompt")}`);
    const outcome = await this.#run(token);
    if (!TRY_AGAIN.includes(outcome.failure?.get("_tag"))) return this.#finish(outcome);
    this.#answers.pop();
    this.#ask(question, outcome.failure);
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

  #withdraw(token) {
    // This only spends the token. If it is lost, the call still cannot run.
    this.#send(`no:${token}`);
    this.#show([views.status("ask", "Cancelled", "Nothing was done.")]);
  }
}
