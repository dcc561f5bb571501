// The site's search dialog, in the shadow root that the widget's loader has made on another site.

import { addClosing } from "./dialog.js";
import { element } from "./dom.js";
import { addFeedback } from "./feedback.js";
import { parseHtml } from "./requests.js";
import { addSearch } from "./search.js";

const SEARCH = new URL("../../search", import.meta.url);
const dialog = element("dialog", { class: "search-dialog", "aria-label": "Search" });
const widget = element("div", { class: "widget" }, dialog);
let search;

addClosing(dialog);
addFeedback(dialog);
// The page sees these as aimed at no field, and would take each letter for a shortcut of its own.
for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());

async function addStyles(root) {
  const response = await fetch(new URL("widget-styles.css", import.meta.url));
  if (!response.ok) throw new Error(`The gateway answered with status ${response.status}.`);
  const sheet = await new CSSStyleSheet().replace(await response.text());
  root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
  root.append(widget);
}

async function addBox(script) {
  const fields = new URLSearchParams({ only: "box", in: script.dataset.in ?? "/" });
  const response = await fetch(`${SEARCH}?${fields}`, { cache: "no-cache", headers: { accept: "application/json" } });
  if (!response.ok) return refuse(await response.json());
  dialog.replaceChildren(parseHtml(await response.text()));
  search = addSearch(dialog.firstElementChild, "widget");
}

/** Tells the site's owner in the console what to change, and the reader where to search meanwhile. */
function refuse({ _tag: tag, message }) {
  const advice = {
    OriginNotAllowed: `This site may not call the gateway. Start it with --site-url, if these are its docs, or with --allowed-origins ${location.origin}`,
    Unauthorized: "The gateway is --private, and the widget does not sign readers in.",
  }[tag];
  console.error(`Fanlight: ${advice ?? message}`);
  const link = element("a", { href: SEARCH }, "Search on its own page");
  dialog.replaceChildren(element("p", { class: "refusal", role: "alert" }, advice ? "Search is not available here." : message, " ", link));
}

/** The script's own choice, or else the page's, or else the system's. */
function theme(script) {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const choices = [script.dataset.theme, getComputedStyle(document.body).colorScheme.replace(/ ?only ?/, "")];
  return choices.find((choice) => choice === "light" || choice === "dark") ?? system;
}

/** Fetches what the dialog lacks. Gives the function that shows it, with any text typed meanwhile. */
export async function prepare(root, script) {
  await Promise.all([widget.isConnected || addStyles(root), search || addBox(script)]);
  return (typed) => {
    widget.dataset.theme = theme(script);
    dialog.showModal();
    search?.focus(typed);
  };
}
