// Values as JSON, for results and tool calls, and as text, for the console.

// A program can overwrite any global, so these scripts keep their own copies of the main ones.
const { Error, Promise, Proxy, String } = globalThis;
const { assign, create, defineProperty } = Object;
const TOO_LARGE = Symbol();

function plain(_key, value) {
  if (typeof value !== "object") return typeof value === "bigint" ? writeBigInt(value) : value;
  if (value === null || value.constructor === Object || Array.isArray(value)) return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set || value instanceof Iterator) return [...value];
  if (ArrayBuffer.isView(value)) return Array.from(value);
  if (value instanceof Error) return { name: value.name, message: value.message, ...value };
  if (value instanceof RegExp) return String(value);
  if (value instanceof Promise) throw new TypeError("it holds a Promise, which needs an await");
  return value;
}

// Each `plain` makes a new object of a Map, Set or Error, which would hide a cycle through one.
function replacer(convert) {
  let converted;
  return (key, value) => {
    const result = converted?.get(value) ?? convert(key, value);
    if (result !== value && typeof value === "object") (converted ??= new Map()).set(value, result);
    return result;
  };
}

// Data that is far too large is refused early, so that it is not mistaken for an endless loop.
function encode(value, most = Infinity) {
  let least = 0, convert;
  const counted = (key, inner) => {
    const kind = typeof inner;
    if (kind === "string" || (kind === "object" && Array.isArray(inner))) least += inner.length;
    if (inner !== undefined && least++ > most) throw TOO_LARGE;
    if (kind === "number") return isUnsafe(inner) ? writeUnsafe(inner) : inner;
    if (kind === "string" || inner?.constructor === Object) return inner;
    return (convert ??= replacer(plain))(key, inner);
  };
  let json;
  try {
    json = stringify(value ?? null, counted);
  } catch (error) {
    if (error !== TOO_LARGE) throw error;
    return " ".repeat(most + 1);
  }
  if (json === undefined) throw new TypeError(`it is a ${typeof value}`);
  // Only half of a surrogate pair is written as an escape, and UTF-8 cannot hold one.
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found));
}

function show(value) {
  if (typeof value === "function") return "[Function]";
  if (typeof value !== "object" || value instanceof Error) return String(value);
  const lenient = (key, inner) => (inner instanceof Promise ? "[Promise]" : plain(key, inner));
  try {
    return stringify(value, replacer(lenient));
  } catch {
    const seen = new Set();
    const once = (key, inner) => {
      if (typeof inner !== "object" || inner === null) return lenient(key, inner);
      return seen.has(inner) ? "[Circular]" : (seen.add(inner), lenient(key, inner));
    };
    return stringify(value, once);
  }
}

let logged = 0;

function log(...values) {
  // One entry past the limit is sent, so that the cut is reported.
  const room = limits.log_bytes - logged;
  if (room < -1) return;
  if (typeof values[0] === "string" && values.length > 1) {
    const rest = values.splice(1);
    const fill = (found) => {
      if (rest.length === 0) return found;
      return found === "%c" ? (rest.shift(), "") : show(rest.shift());
    };
    values = [values[0].replace(/%[sdifoOjc]/g, fill), ...rest];
  }
  const entry = values.map(show).join(" ");
  logged += entry.length + 1;
  post("L", entry.slice(0, room + 2));
}

globalThis.console = {
  dir: (value) => log(value),
  table: (value) => log(value),
  assert: (holds, ...values) => void (holds || log("Assertion failed:", ...values)),
};
for (const name of ["log", "info", "warn", "error", "debug", "trace", "group"]) console[name] = log;
for (const name of ["groupEnd", "time", "timeEnd", "timeLog", "count"]) console[name] = () => {};
