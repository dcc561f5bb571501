// Copy buttons and tabs. Without this, code can be selected and every tab is shown in turn.

import { element } from "./dom.js";

async function writeClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Pages served over plain HTTP have no Clipboard API.
  const listener = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", listener, { once: true });
  if (!document.execCommand("copy")) throw new Error("The browser refused to copy.");
}

export function copyOnClick(button, label, getText) {
  const idle = label.textContent;
  button.addEventListener("click", async () => {
    try {
      await writeClipboard(await getText());
      label.textContent = "Copied";
    } catch {
      label.textContent = "Could not copy";
    }
    setTimeout(() => (label.textContent = idle), 1600);
  });
}

/** From a terminal session only the commands, and from a change only what it leaves. */
function textToCopy(code) {
  const copy = code.cloneNode(true);
  for (const part of copy.querySelectorAll(".t-prompt, .t-output, .removed, .annotation")) part.remove();
  // With its line end, a pasted command would run before it is read.
  return copy.textContent.replace(/\n$/, "");
}

export function addCopyButtons(root) {
  for (const code of root.querySelectorAll(".code > pre > code")) {
    const button = element("button", { class: "copy", type: "button" }, "Copy");
    copyOnClick(button, button, () => textToCopy(code));
    code.closest(".code").append(button);
  }
}

/** The labels of the tabs that the reader has chosen, the latest first. */
function chosenTabs() {
  try {
    return [...JSON.parse(localStorage.getItem("fanlight-tabs") ?? "[]")];
  } catch {
    return [];
  }
}

function rememberTab(label) {
  const labels = [...new Set([label, ...chosenTabs()])].slice(0, 30);
  try {
    localStorage.setItem("fanlight-tabs", JSON.stringify(labels));
  } catch {
    // Storage is blocked: the choice lasts for this page.
  }
}

export function addTabs(root) {
  const chosen = chosenTabs();
  const groups = [...root.querySelectorAll(".tabs")].map((group, number) => {
    const panels = [...group.querySelectorAll(":scope > .tab")];
    const tabs = panels.map((panel, place) => {
      const title = panel.querySelector(":scope > .tab-title");
      const id = `_tab-${number}-${place}`;
      panel.id ||= `${id}-panel`;
      panel.setAttribute("role", "tabpanel");
      panel.setAttribute("aria-labelledby", id);
      title?.remove();
      const attributes = { id, type: "button", role: "tab", "aria-controls": panel.id };
      return element("button", attributes, title?.textContent || `Tab ${place + 1}`);
    });
    const select = (shown) => {
      tabs.forEach((tab, place) => {
        tab.setAttribute("aria-selected", place === shown);
        tab.tabIndex = place === shown ? 0 : -1;
        panels[place].hidden = place !== shown;
      });
    };
    if (tabs.length) group.prepend(element("div", { role: "tablist" }, ...tabs));
    const labels = tabs.map((tab) => tab.textContent);
    select(Math.max(labels.indexOf(chosen.find((label) => labels.includes(label))), 0));
    return { panels, tabs, select };
  });

  // Choosing "Windows" once chooses it everywhere, and the chosen tab stays where it is on screen.
  const choose = (own, tab) => {
    const top = tab.getBoundingClientRect().top;
    for (const { tabs, select } of groups) {
      const place = tabs.findIndex((other) => other.textContent === tab.textContent);
      if (place >= 0) select(place);
    }
    own.select(own.tabs.indexOf(tab));
    rememberTab(tab.textContent);
    scrollBy({ top: tab.getBoundingClientRect().top - top, behavior: "instant" });
    tab.focus();
    dispatchEvent(new Event("tabchange"));
  };

  for (const group of groups) {
    group.tabs.forEach((tab, place) => {
      tab.addEventListener("click", () => choose(group, tab));
      tab.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        choose(group, group.tabs.at(to % group.tabs.length));
      });
    });
  }

  const reveal = () => {
    const target = document.querySelector(":target");
    if (!target) return;
    if (target.matches("details")) target.open = true;
    if (!target.closest(".tab[hidden]")) return;
    for (const { panels, select } of groups) {
      const place = panels.findIndex((panel) => panel.contains(target));
      if (place >= 0) select(place);
    }
    target.scrollIntoView();
    dispatchEvent(new Event("tabchange"));
  };
  addEventListener("hashchange", reveal);
  addEventListener("load", reveal);
}
