// Runs a program and speaks for it. The worker checks every limit again.
//
// A message out is a letter and its text: see `_obey` in javascript.py.
const evaluate = eval;
const callOfError = new WeakMap();
const calls = create(null);
let limits;
let callsMade = 0;

function post(letter, text) {
  send(letter + text.toWellFormed());
}

// `send()` traps, which no `catch` or `finally` can undo.
function halt(letter, text) {
  post(letter, text);
  send();
}

function fail(error, stage) {
  let name = "", message = "an error that cannot be shown", stack = "";
  try {
    if (error instanceof Error) {
      name = String(error.name);
      message = String(error.message);
      // The place that matters is where it was made, not inside its class's constructor.
      stack = String(error.stack).replace(`at ${error.constructor.name} (<input>`, "");
    } else message = show(error);
  } catch {}
  const texts = [stage, name, message, stack].map((text) => encode(text.slice(0, 2000)));
  (stage === "parse" ? post : halt)("E", `[${texts},${callOfError.get(error) ?? null}]`);
}

// The worker refuses JSON that is too long, and needs only enough of it to see that.
function bounded(value) {
  return encode(value, limits.result_bytes).slice(0, limits.result_bytes + 1);
}

function callTool(name, input) {
  // Made now, so that its stack has the line of the call.
  const error = new Error();
  let json;
  try {
    json = bounded(input ?? {});
  } catch (cause) {
    const message = `The input of ${name} is not JSON data: ${cause?.message}`;
    return Promise.reject(assign(error, { name: "InvalidDataValue", message }));
  }
  const number = callsMade++;
  const overLimit = number >= limits.tool_calls || json.length > limits.result_bytes;
  (overLimit ? halt : post)("C", `${name.replaceAll("\n", " ")}\n${json}`);
  return new Promise((resolve, reject) => {
    calls[number] = { resolve, reject, error };
  });
}

function settle(number, value, failed) {
  const { resolve, reject, error } = calls[number];
  delete calls[number];
  if (!failed) return resolve(value);
  callOfError.set(error, number);
  defineProperty(error, "name", { value: value._tag, writable: true, configurable: true });
  reject(assign(error, value));
}

// Any name can be called, so that the gateway can answer a wrong one with the nearest right one.
function toolAt(path, listed) {
  const prefix = path && `${path}.`;
  const children = () => {
    const below = listed().filter((name) => name.startsWith(prefix));
    return [...new Set(below.map((name) => name.slice(prefix.length).split(".")[0]))];
  };
  const call = (input) => callTool(path, input);
  const made = create(null);
  const get = (target, key) => {
    if (typeof key !== "string" || key === "then" || key === "toJSON") return target[key];
    if (key in target && !children().includes(key)) return target[key];
    // For `async ({ tools }) => ...`, as well as `async (tools) => ...`.
    if (!path && key === "tools" && !children().includes(key)) return proxy;
    return (made[key] ??= toolAt(prefix + key, listed));
  };
  const proxy = new Proxy(path ? call : {}, {
    get,
    has: (_, key) => children().includes(key),
    ownKeys: children,
    getOwnPropertyDescriptor: (target, key) =>
      children().includes(key)
        ? { value: get(target, key), enumerable: true, configurable: true }
        : undefined,
  });
  return proxy;
}

function setUp({ tools: names, groups, interfaces, seed, began, ...rest }) {
  limits = rest.limits;
  seedRandom(seed);
  if (began) replaceClock(began);
  const tools = toolAt("", () => (names ? names.split(" ") : []));
  assign(globalThis, {
    tools,
    __interfaces: [...new Set(Object.values(interfaces))].join("\n\n"),
    __getToolInterface(name) {
      const flat = (text) => String(text).replace(/\W/g, "_");
      return Object.entries(interfaces).find(([key]) => flat(key) === flat(name))?.[1] ?? null;
    },
  });
  for (const group of groups) if (!(group in globalThis)) globalThis[group] = tools[group];
}

async function start(source) {
  let program, result;
  try {
    program = evaluate(source);
  } catch (error) {
    return fail(error, "parse");
  }
  try {
    const { tools } = globalThis;
    result = await program((last) => (typeof last === "function" ? last(tools) : last));
  } catch (error) {
    return fail(error, "run");
  }
  try {
    post(result === undefined ? "U" : "R", bounded(result));
  } catch (error) {
    fail(error, "result");
  }
}

return function receive(message) {
  if (typeof message === "string") message = parse(message, readInteger);
  const kind = message[0];
  if (message.length === 5) setClock(message[3], message[4]);
  if (kind === "t") fireTimer(message[1]);
  else if (kind === "r" || kind === "f") settle(message[1], message[2], kind === "f");
  else if (kind === "h") settleDigests(message[1]);
  else if (kind === "z") setZones(message[1]);
  else {
    if (message[2]) setUp(message[2]);
    start(message[1]);
  }
};
