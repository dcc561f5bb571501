// Numbers and order as en-US has them. QuickJS would ignore the locale and the options in
// silence, so whatever is not done here throws.

function unsupported(what, advice) {
  return new RangeError(`${what} is not supported here. ${advice}`);
}

// In lower case, and with en-US for the default.
function firstLocale(locales) {
  const [locale = "en"] = [locales ?? []].flat();
  return String(locale).toLowerCase().replace(/^(en|default)$/, "en-us");
}

// `allowed` has each option's values, or null for any.
function checkedOptions(options, allowed, advice) {
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(allowed, name) || allowed[name]?.includes(value) === false) {
      throw unsupported(`The option ${name}: ${value}`, advice);
    }
  }
  return Object.fromEntries(given);
}

function checked(locales, options, allowed, advice) {
  if (firstLocale(locales) !== "en-us") throw unsupported(`The locale ${locales}`, advice);
  return checkedOptions(options, allowed, advice);
}

const NUMBER_ADVICE = "Use en-US with digits, percent or a common currency, or else `toFixed`.";
const SYMBOLS = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", CAD: "CA$", AUD: "A$" };
const DIGITS = Array.from({ length: 21 }, (_, count) => count);
const NUMBER_OPTIONS = {
  style: ["decimal", "percent", "currency"],
  currency: null,
  useGrouping: [true, false],
  minimumFractionDigits: DIGITS,
  maximumFractionDigits: DIGITS,
};

// It rounds the digits that a number prints as, so that 1.005 goes up.
function scaled(value, places) {
  const [mantissa, exponent = 0] = String(value).replace(/^-/, "").split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const digits = BigInt(whole + fraction);
  const shift = Number(exponent) + places - fraction.length;
  const power = 10n ** BigInt(Math.abs(shift));
  return String(shift < 0 ? (digits + power / 2n) / power : digits * power);
}

function formatNumber(value, locales, given) {
  const options = checked(locales, given, NUMBER_OPTIONS, NUMBER_ADVICE);
  const [isMoney, isPercent] = [options.style === "currency", options.style === "percent"];
  const code = String(options.currency).toUpperCase();
  if (isMoney && !Object.hasOwn(SYMBOLS, code)) throw unsupported(`The currency ${code}`, NUMBER_ADVICE);
  const cents = isMoney && code !== "JPY" ? 2 : 0;
  const least = options.minimumFractionDigits ?? Math.min(cents, options.maximumFractionDigits ?? 2);
  const most = options.maximumFractionDigits ?? Math.max(least, isMoney || isPercent ? cents : 3);
  if (least > most) throw new RangeError("maximumFractionDigits is under minimumFractionDigits.");
  let text = Number.isNaN(value) ? "NaN" : "∞";
  if (typeof value === "bigint" || Number.isFinite(value)) {
    const digits = scaled(value, most + 2 * isPercent).padStart(most + 1, "0");
    let whole = digits.slice(0, digits.length - most);
    const fraction = digits.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
    if (options.useGrouping !== false) whole = whole.replace(/\B(?=(\d{3})+$)/g, ",");
    text = fraction ? `${whole}.${fraction}` : whole;
  }
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return `${sign}${isMoney ? SYMBOLS[code] : ""}${text}${isPercent ? "%" : ""}`;
}

const ORDER_ADVICE = "Use the default locale, or compare with `<`.";
const ORDER_OPTIONS = { numeric: [true, false], sensitivity: ["base", "accent", "variant"] };
const MARKS = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304";
const LIGATURES = { ß: "ss\u036f", æ: "a\u036fe", œ: "o\u036fe", ø: "o\u0338", ł: "l\u036f", đ: "d\u036f" };
const sortKeys = [new Map(), new Map()];

// Letters first, then accents, then case. Other scripts keep the order of their code points.
function sortKey(text, numeric) {
  const lower = text.toLowerCase().normalize("NFD").replace(/[ßæœøłđ]/g, (c) => LIGATURES[c]);
  const rank = (list, c, first) => String.fromCharCode(first + (list.indexOf(c) + 1 || list.length + 1));
  let letters = lower.replace(/[\u0300-\u036f]/g, "").replace(/[\t-/:-@[-`{-~]/g, (c) => rank(MARKS, c, 0));
  if (numeric) letters = letters.replace(/0*(\d+)/g, (_, n) => `0${String.fromCharCode(n.length)}${n}`);
  const accents = lower.replace(/[^]/g, (c) => (c < "\u0300" || c > "\u036f" ? "0" : rank(ACCENTS, c, 48)));
  const cases = text.normalize("NFC").replace(/[^]/g, (c) => (c === c.toLowerCase() ? "0" : "1"));
  const trimmed = (levels) => levels.replace(/0+$/, "");
  return [letters, trimmed(accents), trimmed(cases)];
}

function compareTexts(a, b, { numeric = false, sensitivity = "variant" }) {
  const known = sortKeys[+numeric];
  if (known.size > 50_000) known.clear();
  const keyOf = (text) => known.get(text) ?? known.set(text, sortKey(text, numeric)).get(text);
  const [first, second] = [keyOf(a), keyOf(b)];
  const levels = sensitivity === "variant" ? 3 : sensitivity === "accent" ? 2 : 1;
  for (let at = 0; at < levels; at++) if (first[at] !== second[at]) return first[at] < second[at] ? -1 : 1;
  return 0;
}

const USUAL_ORDER = {};
String.prototype.localeCompare = function (other, locales, options) {
  const order = locales || options ? checked(locales, options, ORDER_OPTIONS, ORDER_ADVICE) : USUAL_ORDER;
  return compareTexts(String(this), String(other), order);
};
Number.prototype.toLocaleString = BigInt.prototype.toLocaleString = function (locales, options) {
  return formatNumber(this.valueOf(), locales, options);
};
Array.prototype.toLocaleString = function (locales, options) {
  return this.map((item) => item?.toLocaleString(locales, options)).join();
};

// Plain functions, since each may be called with or without `new`.
const Intl = {
  NumberFormat: function (locales, options) {
    const numeric = (value) => (typeof value === "bigint" ? value : Number(value));
    return { format: (value) => formatNumber(numeric(value), locales, options) };
  },
  Collator: function (locales, options) {
    return { compare: (a, b) => String(a).localeCompare(b, locales, options) };
  },
};
const OTHER_FORMATS = "RelativeTimeFormat ListFormat PluralRules Segmenter DisplayNames Locale";
absent(Intl, "Intl", OTHER_FORMATS, "Write the text with string methods.");
globalThis.Intl = Intl;
