// The controls that hold one value each. A control has a `node`, `isBlank()` and `read()`. If its
// field's label should point at an element, that is its `input`, and `note()` remarks on its value.

import { element } from "./dom.js";
import { parse } from "./json.js";
import { visible } from "./playground-unseen.js";
import { readJson, readScalar, roundingNote, spelled } from "./playground-values.js";

/** A textarea that grows, since an input would drop line breaks. */
export function textarea(attributes) {
  const verbatim = { spellcheck: false, autocapitalize: "off", autocorrect: "off" };
  const made = element("textarea", { rows: 1, ...verbatim, ...attributes });
  made.addEventListener("input", () => (made.rows = Math.min(made.value.split("\n").length, 16)));
  return made;
}

/** One box for text, for a number, or for whichever of several the text turns out to be. */
export function scalarBox(variants, hint) {
  const placeholder = visible(hint);
  const takesText = variants.some(({ kind }) => kind === "string");
  const input = takesText ? textarea({ placeholder }) : element("input", { placeholder });
  return {
    node: input,
    input,
    isBlank: () => input.value === "",
    read: () => readScalar(input.value, variants).value,
    note() {
      const { value, variant } = readScalar(input.value, variants);
      const rounding = roundingNote(value, { asFloat: variant.kind === "number" });
      return rounding || (variants.length > 1 ? `Read as ${variant.label}.` : "");
    },
  };
}

export function jsonBox(variants, hint) {
  const input = textarea({ placeholder: visible(hint), class: "json" });
  const read = () => readJson(input.value, variants);
  const isBlank = () => input.value.trim() === "";
  return { node: input, input, isBlank, read, note: () => roundingNote(read()) };
}

export function menu({ choices }, blankLabel, isRequired) {
  // A union's tag leaves nothing to decide. A lone `true` does: it may be a consent.
  const isSettled = isRequired && choices.length === 1 && choices[0].startsWith('"');
  const input = element("select", {}, !isSettled && element("option", { value: "" }, blankLabel));
  for (const json of choices) input.append(element("option", { value: json }, spelled(json)));
  return { node: input, input, isSettled, isBlank: () => !input.value, read: () => parse(input.value) };
}

/** A value that there is nothing to type for. */
export function constant(value) {
  const node = element("p", {}, "Sends ", element("code", {}, JSON.stringify(value)));
  return { node, isBlank: () => false, read: () => value };
}

export function nothing() {
  return { node: element("div"), isBlank: () => true };
}
