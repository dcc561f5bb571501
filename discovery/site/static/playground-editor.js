// The program's editor: numbered lines, the line at fault, and a draft that outlasts a reload.

import { element, prefix } from "./dom.js";
import { Call, isBusy } from "./playground-calls.js";
import { fetchText } from "./playground-key.js";

const DRAFT = `fanlight-program:${prefix}`;
const [FEWEST_ROWS, MOST_ROWS] = [7, 24];

/** Restores the draft unless someone else was signed in when it was written, and saves each edit. */
async function keepDraft(form, source, language, isOwn) {
  let isSaved = false;
  addEventListener("beforeunload", (event) => !isSaved && isOwn() && event.preventDefault());
  try {
    const owner = form.dataset.caller ? await fetchText(form.dataset.caller, {}) : "";
    const draft = JSON.parse(sessionStorage.getItem(DRAFT));
    if (draft && [owner, ""].includes(draft.owner) && !isOwn()) {
      language.value = draft.language;
      source.value = draft.code;
    }
    const save = () => {
      const code = isOwn() ? source.value : "";
      try {
        sessionStorage.setItem(DRAFT, JSON.stringify({ owner, language: language.value, code }));
        isSaved = true;
      } catch {
        isSaved = false;
      }
    };
    form.addEventListener("input", save);
    save();
  } catch {
    // Storage is blocked, or the gateway did not say who is here, so there is no draft.
  }
}

/** `mayPause` tells whether any tool needs approval. A run that can pause has a coarser clock. */
export function addEditor(form, mayPause) {
  const source = form.querySelector("textarea");
  const language = form.querySelector("select");
  const lines = form.querySelector(".lines");
  const samples = [...language.options].map((option) => option.dataset.sample);
  const isOwn = () => source.value.trim() !== "" && !samples.includes(source.value);

  const unmark = () => lines.querySelector(".at-fault")?.classList.remove("at-fault");
  const numberLines = () => {
    const count = source.value.split("\n").length;
    for (let n = lines.childElementCount; n < count; n++) lines.append(element("div", {}, `${n + 1}`));
    for (let n = lines.childElementCount; n > count; n--) lines.lastChild.remove();
    source.rows = Math.min(Math.max(count + 1, FEWEST_ROWS), MOST_ROWS);
    unmark();
  };
  const offerSample = () => {
    if (!isOwn()) source.value = samples[language.selectedIndex];
    numberLines();
  };
  const mark = (number) => {
    const line = lines.children[number - 1];
    if (!line) return;
    line.classList.add("at-fault");
    source.scrollTop = line.offsetTop - source.clientHeight / 2;
  };

  source.addEventListener("input", numberLines);
  source.addEventListener("scroll", () => (lines.scrollTop = source.scrollTop));
  language.addEventListener("change", offerSample);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (isBusy(form)) return;
    unmark();
    const code = source.value;
    const params = new Map(Object.entries({ code, language: language.value, pause: mayPause() }));
    // After an edit, that number may be another line's.
    const onFailure = (failure) => source.value === code && mark(Number(failure.get("line")));
    new Call(form, params, onFailure).start();
  });
  numberLines();
  keepDraft(form, source, language, isOwn).then(offerSample);
}
