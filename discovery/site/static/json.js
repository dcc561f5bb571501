// JSON that comes out as it went in. `JSON.parse` rounds numbers and reorders keys such as "10",
// so here a number is a `Numeral`, which keeps its text, and an object is a `Map`.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/g;
const NUMBER = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** The one spelling of a number's value: its significant digits and their power of ten. */
function canonical(text) {
  const [, sign, whole, fraction = "", exponent = 0] = text.match(NUMBER);
  const digits = (whole + fraction).replace(/^0+/, "");
  const power = digits.length - fraction.length + Number(exponent);
  return digits ? `${sign}.${digits.replace(/0+$/, "")}e${power}` : "0";
}

export class Numeral {
  /** Undefined unless the text is a JSON number. */
  static from(text) {
    return NUMBER.test(text) ? new Numeral(text) : undefined;
  }

  constructor(text) {
    this.text = text;
  }

  get isInteger() {
    return !/[.e]/i.test(this.text);
  }

  get fitsFloat() {
    const float = Number(this.text);
    return Number.isFinite(float) && canonical(String(float)) === canonical(this.text);
  }

  toString() {
    return this.text;
  }
}

/** Throws a `SyntaxError`, also for a repeated key, one of whose values would be lost. */
export function parse(text) {
  JSON.parse(text); // It checks the grammar, and words the error.
  const tokens = text.matchAll(TOKEN);
  const next = () => tokens.next().value[0];
  const read = (token) => {
    if (token === "[") {
      const items = [];
      while ((token = next()) !== "]") items.push(read(token));
      return items;
    }
    if (token === "{") {
      const members = new Map();
      while ((token = next()) !== "}") {
        const key = JSON.parse(token);
        if (members.has(key)) throw new SyntaxError(`The key ${token} is there twice`);
        members.set(key, read(next()));
      }
      return members;
    }
    return Numeral.from(token) ?? JSON.parse(token);
  };
  return read(next());
}

export function stringify(value, indent = "", margin = "") {
  if (value instanceof Numeral) return value.text;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const inner = margin + indent;
  const write = (child) => stringify(child, indent, inner);
  const member = ([key, child]) => JSON.stringify(key) + (indent ? ": " : ":") + write(child);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const parts = Array.isArray(value) ? value.map(write) : [...value].map(member);
  if (!indent || !parts.length) return open + parts.join(",") + close;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`;
}

export function numeralsIn(value) {
  if (value instanceof Numeral) return [value];
  return value instanceof Map || Array.isArray(value) ? [...value.values()].flatMap(numeralsIn) : [];
}
