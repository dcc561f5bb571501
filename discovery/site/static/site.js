// Adds to a page that already works without it.

import { addCopyButtons, addTabs, copyOnClick } from "./blocks.js";
import { addOpening, keepInHistory } from "./dialog.js";
import { addFeedback } from "./feedback.js";
import { addSearch } from "./search.js";

const find = (selector) => document.querySelector(selector);

function addThemeSwitch(button) {
  button.addEventListener("click", () => {
    const root = document.documentElement;
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    try {
      localStorage.setItem("fanlight-theme", root.dataset.theme);
    } catch {
      // Storage is blocked: the choice lasts for this page.
    }
  });
}

function showCurrentPage(sidebar) {
  const show = () => {
    const top = sidebar.querySelector("[aria-current=page]")?.offsetTop ?? 0;
    if (top > sidebar.clientHeight - 80) sidebar.scrollTop = top - sidebar.clientHeight / 2;
  };
  show();
  sidebar.addEventListener("toggle", (event) => event.target === sidebar && show());
}

function followReading(outline) {
  const details = outline.querySelector("details");
  const wide = matchMedia("(width >= 76rem)");
  details.open = wide.matches;
  wide.addEventListener("change", () => (details.open = wide.matches));
  outline.classList.add("ready");

  const links = [...outline.querySelectorAll("a")];
  const heading = (link) => document.getElementById(link.getAttribute("href").slice(1));
  let marked;
  const mark = () => {
    const passed = links.findLast((link) => {
      const box = heading(link)?.getBoundingClientRect();
      return box?.height && box.top < 130;
    });
    if (passed === marked) return;
    marked?.removeAttribute("aria-current");
    marked = passed;
    marked?.setAttribute("aria-current", "location");
    outline.scrollTop = (marked?.offsetTop ?? 0) - outline.clientHeight / 2;
  };
  const skipClosedTabs = () => {
    for (const link of links) link.hidden = Boolean(heading(link)?.closest(".tab[hidden]"));
    mark();
  };
  addEventListener("scroll", mark, { passive: true });
  addEventListener("tabchange", skipClosedTabs);
  skipClosedTabs();
}

async function markdownAt(address) {
  const options = { headers: { Accept: "text/markdown" }, cache: "no-cache" };
  const response = await fetch(address, options).catch(() => {
    throw new Error("The gateway did not answer. Check your connection.");
  });
  // Where a folder's index page is gone, its address gives a list, which has no canonical link.
  if (response.ok && response.headers.get("Link")?.includes('rel="canonical"')) return response.text();
  if (response.ok || response.status === 404) throw new Error("This page has been moved or removed.");
  if (response.status === 401) throw new Error("Your sign-in has expired. Reload the page to sign in.");
  throw new Error(`The gateway refused, with status ${response.status}.`);
}

function addCopyPage(button, alert) {
  copyOnClick(button, button.querySelector("span"), () => {
    alert.textContent = "";
    return markdownAt(button.dataset.source).catch((error) => {
      alert.textContent = `Nothing was copied. ${error.message}`;
      throw error;
    });
  });
}

function closeOnEscape(menu) {
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !menu.open) return;
    event.preventDefault(); // On a phone it would close the whole sidebar.
    menu.open = false;
    menu.querySelector("summary").focus();
  });
}

function addSearchBox(box) {
  const dialog = box.closest("dialog");
  const search = addSearch(box, dialog ? "dialog" : "page");
  addOpening(find(".search-opener"), dialog, search);
  if (dialog) keepInHistory(dialog, search);
  find(".sign-out")?.addEventListener("click", search.forget);
}

addThemeSwitch(find("button.theme"));
showCurrentPage(find(".sidebar"));
addTabs(document);
addCopyButtons(document);
if (find(".outline")) followReading(find(".outline"));
if (find("form.query")) addSearchBox(find("form.query").parentElement);
addFeedback(document);
if (find(".copy-page")) addCopyPage(find(".copy-page"), find(".copy-failure"));
document.querySelectorAll(".switch").forEach(closeOnEscape);
