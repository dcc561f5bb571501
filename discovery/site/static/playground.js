// Puts the playground together: the key, the editor, and a form for each capability that is opened.

import { addCopyButtons, addTabs } from "./blocks.js";
import { button, element } from "./dom.js";
import { Call, isBusy, show } from "./playground-calls.js";
import { addEditor } from "./playground-editor.js";
import { Field } from "./playground-fields.js";
import { addKeyForm, fetchHtml } from "./playground-key.js";
import { CapabilityList } from "./playground-list.js";
import { status } from "./playground-outcomes.js";
import { keepVisible } from "./playground-unseen.js";
import { linkShapes, Mistake } from "./playground-values.js";

const find = (selector) => document.querySelector(selector);

function addFields(form) {
  const shape = linkShapes(JSON.parse(form.dataset.shapes));
  const [{ kind, fields }] = shape.variants;
  const input = new Field({ shape, required: kind === "object", trail: [] });
  input.node.hidden = shape.variants.length === 1 && fields?.length === 0;
  form.querySelector(":scope > .about").after(input.node);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (isBusy(form)) return;
    try {
      new Call(form, input.read() ?? new Map()).start();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      const text = [error.path.join("."), error.message].filter(Boolean).join(": ");
      show(form, [status("bad", "Not sent", text)]);
      error.pointOut();
    }
  });
}

async function loadForm(row, url) {
  if (row.querySelector(".call, .loading")) return;
  const waiting = element("p", { class: "aside loading", role: "status" }, "Loading…");
  row.querySelector(".aside")?.remove();
  row.append(waiting);
  try {
    const form = (await fetchHtml(url)).querySelector("form.call");
    if (!form) throw new Error("The reply is not one of the gateway's.");
    waiting.replaceWith(form);
    addFields(form);
    addCopyButtons(form);
  } catch (error) {
    waiting.className = "aside fault";
    const retry = button("Try again", () => loadForm(row, url), "small");
    waiting.replaceChildren(`The form did not load. ${error.message} `, error.remedy ?? retry);
  }
}

function adopt(page) {
  const connecting = page.querySelector(".connecting");
  find(".connecting").replaceWith(connecting);
  addTabs(connecting);
  addCopyButtons(connecting);
  list.adopt(page.querySelector(".capabilities"));
}

const workbench = find(".workbench");
keepVisible(workbench);
const list = new CapabilityList(workbench, loadForm);
list.followLink();
if (find(".editor")) addEditor(find(".editor"), () => list.mayPause);
if (find("form.key")) addKeyForm(find("form.key"), adopt);

// A quick call is over before a double click or a held key is, which would then make another.
const ignoreSecondClick = (event) => {
  if (event.detail < 2 || !event.target.closest(".call .actions button")) return;
  event.preventDefault();
  event.stopPropagation();
};
workbench.addEventListener("click", ignoreSecondClick, true);
workbench.addEventListener("keydown", (event) => {
  const form = event.target.closest(".call");
  if (!form || event.key !== "Enter") return;
  const isShortcut = event.ctrlKey || event.metaKey;
  if (isShortcut || (event.repeat && !event.target.matches("textarea"))) event.preventDefault();
  if (isShortcut && !event.repeat) form.requestSubmit();
});
