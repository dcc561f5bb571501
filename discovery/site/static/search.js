// Search as you type, and ask, in the dialog and on the search page. The server renders both.

import { addCopyButtons } from "./blocks.js";

const PAUSE_MS = 140;
const QUESTION = /[?？؟]$/;
const NO_REPLY = "The gateway did not answer. Check your connection.";
const LINES = "application/x-ndjson";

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
function parse(reply) {
  if (typeof reply !== "string") return { status: reply.message ?? NO_REPLY, retryAfter: reply.retryAfter };
  const template = document.createElement("template");
  template.innerHTML = reply; // Escaped and sanitised as any page is.
  const part = (name) => template.content.querySelector(name);
  return { status: part(".search-status").textContent, findings: part(".findings").childNodes };
}

/**
 * Yields a status, with either findings or the seconds until another try may work.
 * While a model writes, it yields them again for each new sentence.
 */
async function* lookUp(address, signal) {
  try {
    const response = await fetch(address, { signal, cache: "no-cache", headers: { accept: `${LINES}, text/html` } });
    if (response.headers.get("content-type") !== LINES) {
      yield parse(await (response.ok ? response.text() : response.json()));
    } else for await (const reply of linesOf(response)) yield parse(reply);
  } catch {
    yield { status: NO_REPLY };
  }
}

/** Gives what the dialog needs in order to leave a search and to come back to it. */
export function addSearch(form) {
  const input = form.querySelector("[name=q]");
  const everywhere = form.querySelector("[name=all]");
  const status = form.querySelector(".search-status");
  const findings = form.querySelector(".findings");
  const action = form.getAttribute("action");
  const place = form.closest("dialog") ? "dialog" : "page";
  const links = () => [...findings.querySelectorAll(".results a, .quote > figcaption a")];
  let asks = place === "page" && new URLSearchParams(location.search).has("ask");
  let timer, running, shown;

  /** Resolves to whether the findings are those of the query in the box. */
  async function run(asking = false) {
    clearTimeout(timer);
    running?.abort();
    const { signal } = (running = new AbortController());
    const fields = new URLSearchParams(new FormData(form));
    const query = input.value.trim();
    if (query) fields.set("q", query);
    else fields.delete("q");
    if ((asks = asking)) fields.set("ask", "1");
    const address = fields.size ? `${action}?${fields}` : action;
    if (place === "page") history.replaceState(null, "", address);
    if (address !== shown) {
      findings.ariaBusy = "true";
      shown = null;
      let reply;
      for await (const next of query ? lookUp(`${address}&only=${place}`, signal) : [{ status: "", findings: [] }]) {
        if (signal.aborted) return false; // A newer query took over.
        show(next);
        if (!reply) findings.scrollTop = 0;
        reply = next;
      }
      shown = reply.findings && address;
      if (reply.retryAfter) timer = setTimeout(run, reply.retryAfter * 1000, asking);
    }
    findings.ariaBusy = null;
    return Boolean(shown);
  }

  function show(reply) {
    const hadFocus = findings.contains(document.activeElement);
    if (status.textContent !== reply.status) status.textContent = reply.status; // It is read aloud.
    findings.replaceChildren(...(reply.findings ?? []));
    findings.ariaBusy = null;
    addCopyButtons(findings);
    if (hadFocus) input.focus();
  }

  async function enter() {
    if (form.querySelector(".ask") && QUESTION.test(input.value.trim())) await run(true);
    else if (await run()) links()[0]?.click();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    running?.abort();
    timer = setTimeout(run, PAUSE_MS);
  });
  everywhere?.addEventListener("change", () => run(asks));
  addEventListener("online", () => shown || !form.checkVisibility() || run(asks));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(event.submitter?.name === "ask");
  });
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // These keys then choose a character.
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...links()];
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === input) {
      event.preventDefault();
      enter();
    } else if (/^(\S|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
      input.focus();
    }
  });
  if (input.value && !status.textContent) run(asks);

  return {
    save: (link) => ({ query: input.value, asks, all: everywhere?.checked, at: links().indexOf(link) }),
    async restore(saved) {
      input.value = saved.query;
      if (everywhere) everywhere.checked = saved.all;
      if (await run(saved.asks)) links()[saved.at]?.focus();
    },
  };
}

export function addSearchDialog(opener, dialog, search) {
  const input = document.querySelector(".search [name=q]");
  const open = (event) => {
    event.preventDefault();
    dialog?.showModal();
    input.focus();
    input.select();
  };
  opener.addEventListener("click", (event) => event.ctrlKey || event.metaKey || open(event));
  addEventListener("keydown", (event) => {
    const typing = event.target.closest?.("input, textarea, select");
    const chord = event.ctrlKey || event.metaKey;
    if (chord ? event.key === "k" : event.key === "/" && !typing) open(event);
  });
  if (dialog) keepInHistory(dialog, search);
}

/** A search that the reader left by a link is kept with this page's entry in the history. */
function keepInHistory(dialog, search) {
  const keep = (saved) => history.replaceState({ ...history.state, search: saved }, "");
  const dismiss = () => {
    if (history.state?.search) keep(null);
    dialog.close();
  };
  const restore = () => {
    if (!history.state?.search) return dialog.close();
    dialog.showModal();
    search.restore(history.state.search);
  };
  dialog.addEventListener("cancel", dismiss);
  // In a search field, the first Escape would only clear the text.
  addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && dismiss());
  dialog.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (event.target === dialog || event.target.closest(".close")) dismiss();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    keep(link.href === location.href ? null : search.save(link));
    dialog.close();
  });
  addEventListener("popstate", restore);
  addEventListener("pageshow", (event) => event.persisted && restore());
  restore();
}
