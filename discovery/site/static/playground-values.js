// From what is typed to the value that is sent. `forms.py` describes shapes and their variants.

import { Numeral, numeralsIn, parse, stringify } from "./json.js";

/** What is wrong with one control's text. Its field adds where that is. */
export class Mistake extends Error {}

/** Put the shapes themselves in place of their numbers, and give the whole input's. */
export function linkShapes(shapes) {
  for (const variant of shapes.flatMap((shape) => shape.variants)) {
    for (const field of variant.fields ?? []) field.shape = shapes[field.shape];
    variant.first = variant.first?.map((place) => shapes[place]);
    variant.each = shapes[variant.each];
  }
  return shapes[0];
}

/** A value as a person would type it: a string has no quotes, unless it needs them. */
export function spelled(json) {
  const value = parse(json);
  const isPlain = /^\S+( \S+)*$/.test(value) && !/^(true$|false$|null$|["[{])/.test(value);
  return typeof value === "string" && isPlain && !Numeral.from(value) ? value : json;
}

/** A person's "+5", "007" or ".5" in JSON's spelling. */
function tidy(text) {
  return text.trim().replace(/^\+(?!-)/, "").replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?)\./, "$10.");
}

// Each gives undefined for text that is not of its kind. In a union the first to fit wins.
const READERS = {
  choice: (text, { choices }) => {
    const json = choices.find((choice) => spelled(choice) === text);
    return json && parse(json);
  },
  integer: (text) => (Numeral.from(text)?.isInteger ? new Numeral(text) : undefined),
  decimal: (text) => Numeral.from(text)?.text,
  number: (text) => Numeral.from(text),
  string: (text) => text,
};
const EXPECTED = { integer: "a whole number in digits", decimal: "a number", number: "a number" };

export function isScalar({ kind }) {
  return kind in READERS;
}

/** The value of a box's text, and the variant that it was read as. */
export function readScalar(text, variants) {
  // Where it can be a string, "007" is one.
  if (!variants.some(({ kind }) => kind === "string")) text = tidy(text);
  for (const [kind, read] of Object.entries(READERS)) {
    const variant = variants.find((candidate) => candidate.kind === kind);
    const value = variant && read(text, variant);
    if (value !== undefined) return { value, variant };
  }
  const expected = variants.flatMap(({ kind, choices }) => choices?.map(spelled) ?? EXPECTED[kind]);
  throw new Mistake(`Enter ${[...new Set(expected)].join(" or ")}.`);
}

export function readJson(text, variants) {
  try {
    return keepingDecimals(parse(text), variants);
  } catch (error) {
    throw new Mistake(`Enter JSON, with text in double quotes. ${error.message}.`);
  }
}

/** Whether an object holds none but the listed values, such as a union's tag. */
function mayBe(members, { fields = [] }) {
  return fields.every(({ name, shape: { variants } }) => {
    if (!members.has(name) || variants.some(({ kind }) => kind !== "choice")) return true;
    return variants[0].choices.includes(stringify(members.get(name)));
  });
}

/** The gateway reads 19.90 as a float, so where a decimal is wanted it goes as a string. */
function keepingDecimals(value, variants) {
  const within = (child, candidates, shapeIn) =>
    keepingDecimals(child, [...new Set(candidates.flatMap((one) => shapeIn(one)?.variants ?? []))]);
  const ofKind = (...kinds) => variants.filter(({ kind }) => kinds.includes(kind));
  if (value instanceof Numeral) {
    return ofKind("decimal").length && !value.isInteger ? value.text : value;
  }
  if (Array.isArray(value)) {
    return value.map((item, at) => within(item, ofKind("array"), (one) => one.first[at] ?? one.each));
  }
  if (!(value instanceof Map)) return value;
  const objects = ofKind("object", "map").filter((variant) => mayBe(value, variant));
  const shapeOf = (key) => (one) => one.each ?? one.fields.find(({ name }) => name === key)?.shape;
  return new Map([...value].map(([key, child]) => [key, within(child, objects, shapeOf(key))]));
}

/** A warning if the gateway will round a number. It keeps an integer whole, except as a float. */
export function roundingNote(value, { asFloat = false } = {}) {
  const rounded = numeralsIn(value).find((n) => (asFloat || !n.isInteger) && !n.fitsFloat);
  return rounded ? `As a floating-point number, ${rounded} becomes ${Number(rounded)}.` : "";
}

/** An empty value of a variant's form, to show what to type. */
export function skeleton(variant, trail = []) {
  const inner = (shape) => skeleton(shape.variants[0], [...trail, variant]);
  const isCut = trail.includes(variant) || trail.length > 2;
  switch (variant.kind) {
    case "choice":
      return parse(variant.choices[0]);
    case "object":
      return new Map(isCut ? [] : variant.fields.slice(0, 8).map((f) => [f.name, inner(f.shape)]));
    case "map":
      return new Map(isCut ? [] : [["key", inner(variant.each)]]);
    case "array":
      return isCut ? [] : (variant.first.length ? variant.first : [variant.each]).map(inner);
    default:
      return { string: "", integer: 0, number: 0, decimal: 0 }[variant.kind] ?? null;
  }
}
