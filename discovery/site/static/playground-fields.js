// A form's fields. Each has a menu of the ways in which its value can be given, and they nest.
// A field that is left blank is not sent.

import { button, element } from "./dom.js";
import { stringify } from "./json.js";
import { constant, jsonBox, menu, nothing, scalarBox, textarea } from "./playground-controls.js";
import { isScalar, Mistake, skeleton, spelled } from "./playground-values.js";

const [OPEN_OPTIONAL_DEPTH, OPEN_REQUIRED_DEPTH] = [2, 5];
let fieldsMade = 0;

const example = (variant) => `JSON, such as ${stringify(skeleton(variant))}`;
const smallButton = (label, onClick) => button(label, onClick, "small");

function focusIn(node) {
  const inControl = node.querySelector(".control :is(input, textarea, select, button):not(.ways)");
  (inControl ?? node.querySelector("select"))?.focus();
}

/** An object's fields. Deep down and within itself it starts folded, or it would have no end. */
function objectControl(variant, { trail, required }, isChosen) {
  const node = element("div", { class: trail.length ? "members" : "" });
  let fields = [];
  const unfold = () => {
    fields = variant.fields.map((field) => new Field({ ...field, trail: [...trail, variant] }));
    node.replaceChildren(...fields.map((field) => field.node));
  };
  const depth = required ? OPEN_REQUIRED_DEPTH : OPEN_OPTIONAL_DEPTH;
  let isOpen = isChosen || (trail.length < depth && !trail.includes(variant));
  const open = () => {
    isOpen = true;
    unfold();
    focusIn(node);
  };
  if (isOpen) unfold();
  else node.append(smallButton("Fill in", open));
  return {
    node,
    isBlank: () => !isChosen && fields.every((field) => field.isUntouched()),
    // A required object needs no touching: its own fields say what is missing.
    get isWhole() {
      return isOpen;
    },
    read(path) {
      const members = fields.map((field) => [field.name, field.read([...path, field.name])]);
      return new Map(members.filter(([, value]) => value !== undefined));
    },
  };
}

/** An array or a map: one box for all of it as JSON, or else a field for each item. */
function collectionControl(variant, { shape }) {
  const isMap = variant.kind === "map";
  const isDefaultTelling = ![undefined, "null", "[]", "{}"].includes(shape.default);
  const box = jsonBox([variant], isDefaultTelling ? `Default: ${shape.default}` : example(variant));
  const list = element("div", { class: "members" });
  const items = [];
  const refresh = () => {
    box.node.hidden = items.length > 0;
    list.hidden = items.length === 0;
    add.hidden = !box.isBlank() || items.length === (variant.first?.length || Infinity);
    items.forEach(({ field }, place) => field.rename(`${isMap ? "Entry" : "Item"} ${place + 1}`));
  };
  const remove = (item) => {
    // A tuple's places have shapes of their own, so the later ones cannot move up.
    const removed = items.splice(items.indexOf(item), variant.first?.length ? Infinity : 1);
    for (const { field } of removed) field.node.remove();
    refresh();
    add.focus();
  };
  const add = smallButton(isMap ? "Add an entry" : "Add an item", () => {
    const itemShape = variant.first?.[items.length] ?? variant.each;
    const field = new Field({ shape: itemShape, required: true, trail: [variant] });
    const key = isMap && textarea({ "aria-label": "Key", placeholder: "Key", class: "entry-key" });
    const item = { field, key };
    field.heading.append(smallButton("Remove", () => remove(item)));
    if (key) field.heading.after(key);
    items.push(item);
    list.append(field.node);
    refresh();
    if (key) key.focus();
    else focusIn(field.node);
  });
  box.input.addEventListener("input", refresh);
  refresh();

  const readEntries = (path) => {
    const entries = new Map();
    for (const { key, field } of items) {
      if (key.value === "") throw new Mistake("Give every entry a key.");
      if (entries.has(key.value)) throw new Mistake(`The key ${stringify(key.value)} is there twice.`);
      entries.set(key.value, field.read([...path, key.value]));
    }
    return entries;
  };
  return {
    ...box,
    node: element("div", {}, box.node, list, add),
    isBlank: () => !items.length && box.isBlank(),
    note: () => (items.length ? "" : box.note()),
    read(path) {
      if (!items.length) return box.read();
      return isMap ? readEntries(path) : items.map(({ field }, place) => field.read([...path, place]));
    },
  };
}

/** The ways to give a value, the likeliest first. Each has a label, and makes its control. */
function waysOf(spec) {
  const { shape, required, trail } = spec;
  const { variants } = shape;
  const has = (kind) => variants.some((variant) => variant.kind === kind);
  const hint = shape.default === undefined ? "" : `Default: ${spelled(shape.default)}`;
  const blankLabel = required ? "Choose…" : hint || "Not sent";
  const isUnion = variants.filter(({ kind }) => kind === "object").length > 1;
  const controlOf = (variant) => {
    if (variant.kind === "choice") return menu(variant, blankLabel, required);
    if (variant.kind === "object") return objectControl(variant, spec, isUnion);
    if (variant.kind === "any") return jsonBox(variants, hint);
    return isScalar(variant) ? scalarBox([variant], hint) : collectionControl(variant, spec);
  };
  const labelOf = ({ kind, label }) =>
    kind === "object" && !isUnion && !trail.length ? "Fields" : label;
  const ways = variants
    .filter(({ kind }) => kind !== "null")
    .map((variant) => ({ label: labelOf(variant), make: () => controlOf(variant) }));
  const scalars = variants.filter(isScalar);
  if (scalars.length > 1) {
    const label = scalars.map((variant) => variant.label).join(" or ");
    ways.unshift({ label, make: () => scalarBox(scalars, hint) });
  } else if (isUnion || !ways.length) {
    ways.unshift({ label: blankLabel, make: nothing });
  }
  if (has("string")) ways.push({ label: "empty string", make: () => constant("") });
  if (has("null")) ways.push({ label: "null", make: () => constant(null) });
  const object = variants.find(({ kind }) => kind === "object");
  if (!has("any") && (object || has("array") || has("map"))) {
    const make = () => jsonBox(variants, example(object ?? variants[0]));
    ways.push({ label: "JSON", isJson: true, make });
  }
  return ways;
}

export class Field {
  #required;
  #ways;
  #control;
  #id = `_field-${++fieldsMade}`;
  #label = element("label", { id: `${this.#id}-name` });
  #holder = element("div", { class: "control" });
  #remark = element("p", { id: `${this.#id}-remark`, class: "remark" });

  /** `trail` holds the objects around it. The whole input has none, and no name. */
  constructor({ name, shape, required, trail }) {
    this.name = name;
    this.#required = required;
    this.#ways = waysOf({ shape, required, trail });
    this.rename(trail.length ? element("code", {}, name) : "Arguments");
    // An object's own fields may say "required", so it must say when it is not.
    const isObject = shape.variants.some(({ kind }) => kind === "object");
    const word = required ? "required" : isObject && "optional";
    const need = name !== undefined && word && element("span", {}, word);
    this.heading = element("div", { class: "field-heading" }, this.#label, need, this.#menuOfWays());
    const about = element("p", { id: `${this.#id}-about` }, trail.length && shape.description);
    this.node = element("div", { class: "field" }, this.heading, about, this.#holder, this.#remark);
    this.node.addEventListener("input", () => this.#review());
    this.#use(this.#ways[0]);
  }

  rename(name) {
    this.#label.replaceChildren(name);
  }

  isUntouched() {
    return this.#control.isSettled || this.#control.isBlank();
  }

  /** The value, or undefined to leave it out. A `Mistake` is shown at its field, and thrown. */
  read(path = []) {
    try {
      if (!this.#control.isBlank() || (this.#required && this.#control.isWhole)) {
        return this.#control.read(path);
      }
      if (this.#required) throw new Mistake("This is required.");
      return undefined;
    } catch (error) {
      if (error instanceof Mistake && !error.path) {
        error.path = path;
        error.pointOut = () => this.#pointOut(error.message);
      }
      throw error;
    }
  }

  #menuOfWays() {
    if (this.#ways.length === 1) return element("span", { class: "ways" }, this.#ways[0].label);
    const attributes = { class: "ways", "aria-label": "Send as", "aria-describedby": this.#label.id };
    const options = this.#ways.map(({ label }) => element("option", {}, label));
    const select = element("select", attributes, ...options);
    select.addEventListener("change", () => this.#use(this.#ways[select.selectedIndex]));
    return select;
  }

  /** Each way keeps its control, so that nothing typed is lost by looking at another. */
  #use(way) {
    const before = this.#control;
    const control = (way.control ??= way.make());
    if (before && !before.isBlank()) this.#carry(before, way);
    this.#control = control;
    this.#holder.replaceChildren(control.node);
    const { input } = control;
    if (input) {
      input.id = this.#label.htmlFor = this.#id;
      input.ariaRequired = this.#required;
      input.setAttribute("aria-describedby", `${this.#id}-about ${this.#remark.id}`);
      this.#holder.removeAttribute("role");
      this.#holder.removeAttribute("aria-labelledby");
    } else {
      this.#holder.setAttribute("role", "group");
      this.#holder.setAttribute("aria-labelledby", this.#label.id);
    }
    this.#review();
  }

  /** Start a box from what was given the other way, unless it holds something typed into it. */
  #carry(before, way) {
    const { input } = way.control;
    const isPlainBox = (node) => node?.matches("input, textarea:not(.json)");
    if (!input || !["", way.carried].includes(input.value)) return;
    if (way.isJson) input.value = this.#attempt(() => stringify(before.read([]), "  "));
    else if (isPlainBox(input) && isPlainBox(before.input)) input.value = before.input.value;
    way.carried = input.value;
    input.dispatchEvent(new Event("input"));
  }

  /** Unfinished input is no fault until it is sent. */
  #attempt(describe) {
    try {
      return describe() ?? "";
    } catch (error) {
      if (error instanceof Mistake) return "";
      throw error;
    }
  }

  #review() {
    const control = this.#control;
    control.input?.removeAttribute("aria-invalid");
    this.#remark.classList.remove("fault");
    this.#remark.textContent = control.note && !control.isBlank() ? this.#attempt(control.note) : "";
  }

  #pointOut(message) {
    const { input } = this.#control;
    this.#remark.classList.add("fault");
    this.#remark.textContent = message;
    input?.setAttribute("aria-invalid", true);
    if (input && !input.hidden) input.focus();
    else focusIn(this.node);
  }
}
