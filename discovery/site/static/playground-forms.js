// The form with which a call asks for input. Its schema is flat: scalars, and choices of text.

import { element } from "./dom.js";
import { Numeral } from "./json.js";
import { visible } from "./playground-unseen.js";

/** Pairs of a value and its label, or undefined if the field is no choice. */
function choicesOf(field) {
  const titled = field.get("oneOf") ?? field.get("anyOf");
  const labels = field.get("enumNames") ?? [];
  return (
    titled?.map((choice) => [choice.get("const"), choice.get("title")]) ??
    field.get("enum")?.map((value, n) => [value, labels[n]])
  );
}

/** An input for one field, and a function that reads it. Undefined leaves the field out. */
function control(field) {
  const [type, usual] = [field.get("type"), field.get("default")];
  const choices = choicesOf(field.get("items") ?? field);
  if (choices) {
    const select = element("select");
    select.multiple = type === "array";
    const isUsual = (value) => [usual].flat().includes(value);
    if (!select.multiple) select.append(new Option(""));
    for (const [value, label] of choices) {
      select.append(new Option(label ?? value, value, isUsual(value), isUsual(value)));
    }
    const chosen = () => [...select.selectedOptions].map((option) => option.value);
    return [select, () => (select.multiple ? chosen() : select.value || undefined)];
  }
  if (type === "boolean") {
    const box = Object.assign(element("input", { type: "checkbox" }), { checked: usual === true });
    return [box, () => box.checked];
  }
  const input = element("input", { type: "text", value: usual ?? "" });
  const typed = () => (type === "string" ? input.value : Numeral.from(input.value.trim()));
  return [input, () => (input.value ? (typed() ?? input.value) : undefined)];
}

/** The fields of an `InputRequired`, and a function that gives the answer. */
export function formFor(question, onSubmit) {
  const form = question.get("form");
  const readers = new Map();
  const box = element("div", { class: "asked", role: "group", "aria-label": "Your answer" });
  for (const [name, field] of form?.get("properties") ?? []) {
    const [input, read] = control(field);
    input.ariaRequired = form.get("required")?.includes(name) ?? false;
    readers.set(name, read);
    const about = field.get("description") && element("small", {}, field.get("description"));
    // A box must hold its default as it is, so that is spelled out beside it.
    const usual = visible(input.value) !== input.value && element("small", {}, `Default: ${input.value}`);
    const title = element("span", {}, field.get("title") ?? name);
    box.append(element("label", {}, title, input, usual, about));
  }
  const url = question.get("url");
  if (/^https?:\/\//i.test(url ?? "")) {
    box.append(element("a", { href: url, target: "_blank", rel: "noreferrer" }, url));
  }
  // These fields lie inside the call's own form, which Enter would send again.
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.matches("a")) return;
    event.preventDefault();
    event.stopPropagation();
    onSubmit();
  });
  const entries = () => [...readers].map(([name, read]) => [name, read()]);
  return [box, () => new Map(entries().filter(([, value]) => value !== undefined))];
}
