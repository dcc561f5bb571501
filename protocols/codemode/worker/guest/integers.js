// An integer beyond 2^53 in JSON is a BigInt here, and goes back as the integer that it was.

const { BigInt, Number } = globalThis;
const { parse, rawJSON, stringify } = JSON;
const integersRead = new Set();
const floatsRead = new Set();
const roundedFrom = new Map();

const isUnsafe = (value) => typeof value === "number" && (value >= 2 ** 53 || value <= -(2 ** 53));
const asDigits = (value) => (typeof value === "bigint" ? rawJSON(`${value}`) : value);

function readInteger(_key, value, { source }) {
  if (!isUnsafe(value)) return value;
  if (/[.e]/i.test(source ?? ".")) return floatsRead.add(value), value;
  const integer = BigInt(source);
  integersRead.add(integer);
  if (value != integer && `${value}` !== source) roundedFrom.set(value, integer);
  return integer;
}

// A BigInt that the program made itself leaves as a string.
const writeBigInt = (value) => (integersRead.has(value) ? asDigits(value) : `${value}`);

// With an exponent, no reader takes an unsafe number for an exact integer.
function writeUnsafe(value) {
  if (!Number.isFinite(value)) return null;
  if (roundedFrom.has(value) && !floatsRead.has(value)) {
    throw new TypeError(`it holds ${roundedFrom.get(value)} rounded to a Number. Keep the BigInt`);
  }
  return rawJSON(value.toExponential());
}

// A regular expression over the whole text would take twice as long as parsing it.
function hasLongDigits(text) {
  for (let at = 15; at < text.length; at += 16) {
    const isDigit = text[at] >= "0" && text[at] <= "9";
    if (isDigit && /\d{16}/.test(text.slice(at - 15, at + 16))) return true;
  }
  return false;
}

// In `JSON.parse(JSON.stringify(data))`, a large float is written as digits and must stay a float.
let lastWithoutBigInt;

JSON.parse = (text, reviver) => {
  text = `${text}`;
  if (text === lastWithoutBigInt || !hasLongDigits(text)) return parse(text, reviver);
  if (typeof reviver !== "function") return parse(text, readInteger);
  return parse(text, function (key, value, context) {
    return reviver.call(this, key, readInteger(key, value, context), context);
  });
};

JSON.stringify = (value, replacer, space) => {
  if (typeof replacer === "function") {
    const replace = function (key, inner) {
      return asDigits(replacer.call(this, key, inner));
    };
    return stringify(value, replace, space);
  }
  let hasBigInt = false;
  const own = BigInt.prototype.toJSON;
  BigInt.prototype.toJSON = function (key) {
    hasBigInt = true;
    return own ? own.call(this, key) : asDigits(this);
  };
  try {
    const text = stringify(value, replacer, space);
    lastWithoutBigInt = hasBigInt ? undefined : text;
    return text;
  } finally {
    if (own) BigInt.prototype.toJSON = own;
    else delete BigInt.prototype.toJSON;
  }
};
