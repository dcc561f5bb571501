// The search box: results as you type, or a conversation. The server renders both.

import { addCopyButtons } from "./blocks.js";
import { Conversation } from "./conversation.js";
import { explain, lookUp } from "./requests.js";

const [PAUSE_MS, SETTLED_MS] = [140, 2000];
const QUESTION = /[?？؟]$/;

/** `place` is "page", "dialog" or "widget". Gives what a dialog needs to leave a search and come back. */
export function addSearch(box, place) {
  const part = (name) => box.querySelector(`:scope > ${name}`);
  const [form, status, findings, turns, followUp] = [".query", ".search-status", ".findings", ".conversation", ".follow-up"].map(part);
  const { q: input, all: everywhere } = form.elements;
  const next = followUp.elements.q;
  const action = form.getAttribute("action");
  const conversation = new Conversation(turns, next, say);
  const isAsking = () => box.classList.contains("asking");
  const focused = () => box.getRootNode().activeElement;
  const links = () =>
    [...box.querySelectorAll(".results a, .quote > figcaption a")].filter((link) => link.checkVisibility());
  let timer, running, shown, unlogged;

  /** A search is logged once the reader has stopped typing it, by a request of its own. */
  function log() {
    if (unlogged && "logged" in form.dataset) fetch(unlogged, { cache: "no-store", keepalive: true }).catch(() => {});
    unlogged = null;
  }

  function say(reply) {
    if (reply.failure) status.replaceChildren(...explain(reply.failure));
    else if (status.textContent !== reply.status) status.textContent = reply.status; // It is read aloud.
  }

  /** Stops any search, and gives the address of the next. On the search page it is the page's own too. */
  function begin(more) {
    clearTimeout(timer);
    running?.abort();
    const fields = Object.entries({ ...Object.fromEntries(new FormData(form)), ...more });
    const query = new URLSearchParams(fields.filter(([, value]) => value));
    const address = query.size ? `${action}?${query}` : action;
    if (place === "page") history.replaceState(null, "", address);
    return `${address}&only=${place}`;
  }

  /** Resolves to whether the findings are those of the query in the box. */
  async function search({ isRepeat } = {}) {
    const q = input.value.trim();
    const address = begin({ q });
    const { signal } = (running = new AbortController());
    if (address !== shown || isAsking()) {
      findings.ariaBusy = "true";
      shown = null;
      const reply = q ? (await lookUp(`${address}&typing=1`, signal).next()).value : { status: "", findings: [] };
      if (signal.aborted) return false; // A newer query took over.
      show(reply);
      box.classList.toggle("asking", !q && !conversation.isEmpty);
      shown = reply.findings && address;
      unlogged = q && !isRepeat && shown;
      if (reply.failure?.retryAfter) timer = setTimeout(search, reply.failure.retryAfter * 1000);
    }
    if (unlogged) timer = setTimeout(log, SETTLED_MS);
    findings.ariaBusy = null;
    return Boolean(shown);
  }

  function show(reply) {
    if (findings.contains(focused())) input.focus();
    say(reply);
    findings.replaceChildren(...(reply.findings ?? []));
    findings.scrollTop = 0;
    addCopyButtons(findings);
  }

  function ask(field) {
    const q = field.value.trim();
    if (!q) return field.focus();
    const address = begin({ q, ask: "1", previous: conversation.subject });
    unlogged = null;
    box.classList.add("asking");
    input.value = next.value = "";
    next.focus({ preventScroll: true });
    conversation.ask(q, address);
  }

  async function enter() {
    if (form.querySelector(".ask") && QUESTION.test(input.value.trim())) ask(input);
    else if (input.value.trim() && (await search())) links()[0]?.click();
  }

  function startOver() {
    conversation.clear();
    input.value = "";
    input.focus();
    search();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    running?.abort();
    timer = setTimeout(search, PAUSE_MS);
  });
  addEventListener("pagehide", log);
  everywhere?.addEventListener("change", () => isAsking() || search());
  addEventListener("online", () => shown || isAsking() || !box.checkVisibility() || search());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter?.name === "ask") ask(input);
    else search();
  });
  followUp.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(next);
  });
  followUp.querySelector(".start-over").addEventListener("click", startOver);
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || event.target.closest("form.feedback")) return; // These keys then mean something else.
    const field = isAsking() && event.target !== input ? next : input;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...links(), ...(isAsking() ? [next] : [])];
      stops.at((stops.indexOf(focused()) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input) {
      event.preventDefault();
      enter();
    } else if (/^(\S|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
      field.focus();
    }
  });
  if (input.value && !status.textContent && !isAsking()) search();

  let loaded;
  if (place !== "page") {
    const key = `fanlight-conversation ${action}`;
    const load = async () => {
      await conversation.load(key);
      box.classList.toggle("asking", !input.value && !conversation.isEmpty);
    };
    loaded = load();
    addEventListener("pageshow", (event) => event.persisted && (loaded = load()));
    addEventListener("pagehide", () => conversation.save(key));
  }

  return {
    /** Puts the reader in the box, after any `text` that they have typed already. */
    focus(text) {
      input.focus();
      if (!text) input.select();
      else {
        input.value = text;
        search();
      }
      if (isAsking()) turns.lastElementChild?.scrollIntoView({ block: "start" });
    },
    forget: () => conversation.clear(),
    save: (link) => ({ query: input.value, all: everywhere?.checked, at: links().indexOf(link) }),
    async restore(saved) {
      input.value = saved.query;
      if (everywhere) everywhere.checked = saved.all;
      await loaded;
      await search({ isRepeat: true });
      (links()[saved.at] ?? input).focus();
    },
  };
}
