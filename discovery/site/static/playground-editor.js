// The program's editor: numbered lines, the line at fault, and a draft that outlasts a reload.

import { element, prefix } from "./dom.js";
import { Call, isBusy } from "./playground-calls.js";

const DRAFT = `fanlight-program:${prefix}`;
const [FEWEST_ROWS, MOST_ROWS] = [7, 24];

/** Restores the draft, and gives the function that saves it. */
function keepDraft(source, language, isOwn) {
  let isSaved = true;
  addEventListener("beforeunload", (event) => !isSaved && isOwn() && event.preventDefault());
  try {
    const draft = JSON.parse(sessionStorage.getItem(DRAFT));
    if (draft) language.value = draft.language;
    if (draft?.code) source.value = draft.code;
  } catch {
    // Storage is blocked, so there is no draft.
  }
  return () => {
    try {
      const draft = { language: language.value, code: isOwn() ? source.value : "" };
      sessionStorage.setItem(DRAFT, JSON.stringify(draft));
      isSaved = true;
    } catch {
      isSaved = false;
    }
  };
}

/** `mayPause` tells whether any tool needs approval. A run that can pause has a coarser clock. */
export function addEditor(form, mayPause) {
  const source = form.querySelector("textarea");
  const language = form.querySelector("select");
  const lines = form.querySelector(".lines");
  const samples = [...language.options].map((option) => option.dataset.sample);
  const isOwn = () => source.value.trim() !== "" && !samples.includes(source.value);
  const save = keepDraft(source, language, isOwn);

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
  form.addEventListener("input", save);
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
  offerSample();
}
