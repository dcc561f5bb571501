// Search as you type, in the dialog and on the search page.

import { call, counted, element, prefix } from "./dom.js";

const PAUSE_MS = 140;

function marked(text, query) {
  const words = query.match(/[\p{L}\p{N}_]{3,}|[^\p{ASCII}\p{P}\s]+/gu);
  if (!words) return [text];
  const pieces = text.split(new RegExp(`(${words.map(literal).join("|")})`, "iu"));
  return pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
}

function literal(word) {
  return word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

function address({ url, routePath, section }) {
  let path = new URL(url, location.href).pathname;
  // A page whose route the gateway itself uses is named by its Markdown form.
  if (path.endsWith(".md") && !routePath.endsWith(".md")) path = path.replace(/md$/, "html");
  return section?.anchor ? `${path}#${encodeURIComponent(section.anchor)}` : path;
}

function result(match, query) {
  const heading = match.section?.heading;
  const span = (name, text) => element("span", { class: `result-${name}` }, ...marked(text, query));
  const title = span("title", match.title);
  if (heading && heading !== match.title) title.append(span("section", heading));
  const route = element("span", { class: "result-route" }, match.routePath);
  const excerpt = span("excerpt", match.excerpt.replaceAll("`", ""));
  return element("li", {}, element("a", { href: address(match) }, title, excerpt, route));
}

function summary({ total, weak }, query) {
  if (!total) return `Nothing matches “${query}”. Try other words.`;
  return `${counted(total, "page")} found${weak ? ", but none matches closely" : ""}.`;
}

export function addSearch(box) {
  const input = box.querySelector("input");
  const status = box.querySelector(".search-status");
  const list = box.querySelector(".results");
  const isPage = !box.closest("dialog");
  let timer, running, shown;

  async function search() {
    clearTimeout(timer);
    running?.abort();
    const query = input.value.trim();
    if (isPage) {
      history.replaceState(null, "", `${input.form.getAttribute("action")}${query && `?q=${encodeURIComponent(query)}`}`);
    }
    if (query === shown) return true;
    running = new AbortController();
    const options = { signal: running.signal };
    let reply = { result: { matches: [] } };
    try {
      if (query) reply = await call(box.dataset.method, { query, limit: isPage ? 20 : 10 }, options);
    } catch {
      return false; // A newer query took over.
    }
    if (reply.failure) {
      status.textContent = reply.failure.message;
      shown = undefined;
      if (reply.failure.retryAfter) timer = setTimeout(search, reply.failure.retryAfter * 1000);
      return false;
    }
    shown = query;
    status.textContent = query && summary(reply.result, query);
    list.replaceChildren(...reply.result.matches.map((match) => result(match, query)));
    list.scrollTop = 0;
    return true;
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  });
  input.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await search()) list.querySelector("a")?.click();
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...list.querySelectorAll("a")];
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (/^(.|Backspace)$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
      input.focus();
    }
  });
  if (input.value && !status.textContent) search();
}

export function addSearchDialog(opener, dialog) {
  const input = document.querySelector(".search input");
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
    // In a search field, the first Escape would only clear the text.
    if (event.key === "Escape") dialog?.close();
  });
  dialog?.addEventListener("click", ({ target }) => {
    if (target === dialog || target.closest("a")) dialog.close();
  });
}
