// The questions and answers of Ask. In a dialog they follow the reader from page to page of one tab.

import { addCopyButtons } from "./blocks.js";
import { element } from "./dom.js";
import { showVote } from "./feedback.js";
import { explain, lookUp, readReply } from "./requests.js";

const MOST_KEPT = 10;

export class Conversation {
  #list;
  #field;
  #say;
  #running;
  #reader;
  #sources = new WeakMap(); // The HTML that each finished turn came as.

  /** `field` takes the focus from a turn that goes, and `say` is given each status. */
  constructor(list, field, say) {
    this.#list = list;
    this.#field = field;
    this.#say = say;
  }

  get isEmpty() {
    return !this.#list.firstElementChild;
  }

  /** What the next question may follow up. */
  get subject() {
    return [...this.#list.children].findLast((turn) => turn.dataset.subject)?.dataset.subject;
  }

  /** Adds a turn, and fills it from `address` as the answer comes. */
  async ask(question, address) {
    this.#running?.abort();
    const { signal } = (this.#running = new AbortController());
    this.#list.querySelector(":scope > .failed")?.remove();
    let turn = note(question, "", "Looking in the docs…");
    const replace = (next) => {
      if (turn.matches(":focus-within")) this.#field.focus();
      turn.replaceWith(next);
      turn = next;
    };
    this.#list.append(turn);
    const showStart = () => turn.scrollIntoView({ block: this.#list.closest("dialog") ? "start" : "nearest" });
    showStart();
    let last;
    for await (const reply of lookUp(address, signal)) {
      if (signal.aborted) return replace(note(question, "", "You asked another question before this was answered."));
      replace(reply.failure ? this.#failed(question, address, reply.failure) : reply.findings[0]);
      addCopyButtons(turn);
      this.#say(reply);
      if (!last) showStart();
      last = reply;
    }
    if (last.failure) return;
    this.#sources.set(turn, last.html);
    this.#reader = last.reader;
  }

  #failed(question, address, failure) {
    const turn = note(question, "failed", ...explain(failure));
    const retry = turn.appendChild(element("button", { class: "retry", type: "button" }, "Try again"));
    retry.addEventListener("click", () => {
      this.#field.focus();
      this.ask(question, address);
    });
    return turn;
  }

  clear() {
    this.#running?.abort();
    this.#list.replaceChildren();
  }

  /** Keeps the HTML as it came: what a browser writes back from its own nodes may not be safe to read again. */
  save(key) {
    const turns = [...this.#list.children].filter((turn) => this.#sources.has(turn)).slice(-MOST_KEPT);
    const kept = turns.map((turn) => ({ html: this.#sources.get(turn), vote: { ...feedbackOf(turn)?.dataset } }));
    try {
      if (kept.length) sessionStorage.setItem(key, JSON.stringify({ reader: this.#reader, turns: kept }));
      else sessionStorage.removeItem(key);
    } catch {
      // Storage is blocked or full: the conversation ends with this page.
    }
  }

  /** One person's answers are not for the next who signs in. */
  async load(key) {
    let kept;
    try {
      kept = JSON.parse(sessionStorage.getItem(key));
    } catch {
      return;
    }
    this.clear();
    if (!kept || (kept.reader && kept.reader !== (await signedIn()))) return;
    this.#reader = kept.reader;
    for (const { html, vote } of kept.turns.toReversed()) {
      const [turn] = readReply(html).findings;
      this.#sources.set(turn, html);
      this.#list.prepend(turn);
      addCopyButtons(turn);
      const form = feedbackOf(turn);
      if (!form) continue;
      Object.assign(form.dataset, vote);
      showVote(form);
    }
  }
}

async function signedIn() {
  const response = await fetch(new URL("../../caller", import.meta.url)).catch(() => null);
  return response?.ok && response.json();
}

const feedbackOf = (turn) => turn.querySelector("form.feedback");

/** A turn that has no answer to show. */
function note(question, kind, ...words) {
  const heading = element("h2", { class: "question", dir: "auto" }, question);
  return element("div", { class: `turn ${kind}` }, heading, element("p", { class: "verdict" }, ...words));
}
