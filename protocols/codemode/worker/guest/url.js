// URL and URLSearchParams, after the WHATWG standard. Hosts are only lowercased: there is no
// punycode, and IP addresses are kept as written.
const DEFAULT_PORTS = { "http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21" };
const UNSAFE = {
  fragment: /[^!-~]|["<>`]/gu,
  query: /[^!-~]|["#<>']/gu,
  path: /[^!-~]|["#<>?`{}]/gu,
  opaque: /[^ -~]/gu,
  user: /[^!-~]|["#<>?`{}/:;=@[\\\]^|]/gu,
  form: /[^\w*.\- ]/gu,
};
const URL_PARTS = /^([a-z][a-z\d+.-]*:)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\0- #/:<>?@[\\\]^|]*)(?::(\d*))?$/is;

function percentEncode(text, unsafe) {
  const escaped = (found) =>
    found < "\x80"
      ? `%${found.charCodeAt(0).toString(16).padStart(2, "0").toUpperCase()}`
      : encodeURIComponent(found);
  return String(text).toWellFormed().replace(unsafe, escaped);
}

function formDecode(text) {
  return text.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, (run) => fromUtf8(unescape(run)));
}

function parseQuery(query) {
  const fields = query.replace(/^\?/, "").split("&").filter(Boolean);
  return fields.map((field) => /^([^=]*)=?(.*)$/s.exec(field).slice(1).map(formDecode));
}

function withoutDots(path) {
  const kept = [];
  const steps = path.replace(/^\//, "").split("/");
  steps.forEach((step, at) => {
    const dots = step.replace(/%2e/gi, ".");
    if (dots === "..") kept.pop();
    if (dots !== "." && dots !== "..") kept.push(step);
    else if (at === steps.length - 1) kept.push("");
  });
  return `/${kept.join("/")}`;
}

const isSpecial = (protocol) => protocol in DEFAULT_PORTS || protocol === "file:";

function parseAuthority(authority, protocol) {
  const [, username = "", password = "", host, digits] = AUTHORITY.exec(authority) ?? [];
  if (host === undefined || digits > 65535 || (!host && protocol in DEFAULT_PORTS)) return null;
  const port = digits ? String(Number(digits)) : "";
  return {
    username: percentEncode(username, UNSAFE.user),
    password: percentEncode(password, UNSAFE.user),
    hostname: isSpecial(protocol) ? host.toLowerCase() : host,
    port: port === DEFAULT_PORTS[protocol] ? "" : port,
  };
}

// Gives null for an invalid URL. A part that is absent, rather than empty, is undefined.
function parseUrl(input, base) {
  let text = input.replace(/^[\0- ]+|[\0- ]+$|[\t\n\r]/g, "");
  const own = URL_PARTS.exec(text)[1]?.toLowerCase();
  const protocol = own ?? base?.protocol;
  if (!protocol) return null;
  if (own && (own !== base?.protocol || !isSpecial(own))) base = undefined;
  text = text.slice(own?.length ?? 0);
  if (isSpecial(protocol)) text = text.replace(/^[^?#]*/, (head) => head.replaceAll("\\", "/"));
  if (protocol in DEFAULT_PORTS) text = text.replace(base ? /^\/{2,}/ : /^\/*/, "//");

  let [, , authority, path, query, fragment] = URL_PARTS.exec(protocol + text);
  let place = { username: "", password: "", hostname: undefined, port: "" };
  if (authority !== undefined || (protocol === "file:" && !base)) {
    place = parseAuthority(authority ?? "", protocol);
  } else if (base) {
    if (base.hostname === undefined && base.path[0] !== "/" && text[0] !== "#") return null;
    place = base;
    if (!path) query ??= base.query;
    if (path[0] !== "/") path = path ? base.path.replace(/[^/]*$/, "") + path : base.path;
  }
  if (!place) return null;
  const stepped = isSpecial(protocol) || path[0] === "/" || (path && place.hostname !== undefined);
  return {
    ...place,
    protocol,
    path: stepped ? withoutDots(percentEncode(path, UNSAFE.path)) : percentEncode(path, UNSAFE.opaque),
    query: query && percentEncode(query, UNSAFE.query),
    fragment: fragment && percentEncode(fragment, UNSAFE.fragment),
  };
}

let linkParams, resetParams;

class URLSearchParams {
  #pairs;
  #changed = () => {};

  static {
    linkParams = (params, changed) => (params.#changed = changed);
    resetParams = (params, query) => (params.#pairs = parseQuery(`?${query ?? ""}`));
  }

  constructor(init = "") {
    if (typeof init !== "object") this.#pairs = parseQuery(String(init));
    else {
      const pairs = init?.[Symbol.iterator] ? [...init] : Object.entries(init ?? {});
      this.#pairs = pairs.map(([name, value]) => [String(name), String(value)]);
    }
  }

  #update(pairs) {
    this.#pairs = pairs;
    this.#changed();
  }

  #matching(name, value) {
    return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
  }

  get size() { return this.#pairs.length; }
  get(name) { return this.getAll(name)[0] ?? null; }
  getAll(name) { return this.#pairs.filter(this.#matching(name)).map((pair) => pair[1]); }
  has(name, value) { return this.#pairs.some(this.#matching(name, value)); }
  append(name, value) { this.#update([...this.#pairs, [String(name), String(value)]]); }
  sort() { this.#update(this.#pairs.toSorted(([a], [b]) => (a > b) - (a < b))); }
  entries() { return this.#pairs.map((pair) => [...pair]).values(); }
  keys() { return this.#pairs.map((pair) => pair[0]).values(); }
  values() { return this.#pairs.map((pair) => pair[1]).values(); }
  [Symbol.iterator]() { return this.entries(); }

  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  delete(name, value) {
    const matches = this.#matching(name, value);
    this.#update(this.#pairs.filter((pair) => !matches(pair)));
  }

  set(name, value) {
    const first = this.#pairs.findIndex(this.#matching(name));
    if (first < 0) return this.append(name, value);
    this.delete(name);
    this.#update(this.#pairs.toSpliced(first, 0, [String(name), String(value)]));
  }

  toString() {
    const encoded = (text) => percentEncode(text, UNSAFE.form).replaceAll(" ", "+");
    return this.#pairs.map((pair) => pair.map(encoded).join("=")).join("&");
  }
}

function formatUrl({ protocol, username, password, hostname, port, path, query, fragment }) {
  const marked = (mark, part) => (part === undefined ? "" : mark + part);
  const user = username || password ? `${username}${password && ":"}${password}@` : "";
  const authority = hostname === undefined ? "" : `//${user}${hostname}${port && ":"}${port}`;
  return protocol + authority + path + marked("?", query) + marked("#", fragment);
}

class URL {
  #parts;
  #params = new URLSearchParams();

  static canParse(input, base) { return URL.parse(input, base) !== null; }

  static parse(input, base) {
    try {
      return new URL(input, base);
    } catch {
      return null;
    }
  }

  constructor(input, base) {
    this.#load(input, base === undefined ? undefined : new URL(base).#parts);
    linkParams(this.#params, () => (this.#parts.query = String(this.#params) || undefined));
  }

  #load(input, base) {
    const parts = parseUrl(String(input), base);
    if (!parts) throw new TypeError(`Invalid URL: ${input}`);
    this.#parts = parts;
    resetParams(this.#params, parts.query);
  }

  // A setter ignores a value that would make the URL invalid.
  #change(parts) {
    const href = formatUrl({ ...this.#parts, ...parts });
    if (parseUrl(href)) this.#load(href);
  }

  #optional(value, mark, unsafe) {
    const text = String(value);
    return text ? percentEncode(text[0] === mark ? text.slice(1) : text, unsafe) : undefined;
  }

  get href() { return formatUrl(this.#parts); }
  set href(value) { this.#load(value); }
  get origin() { return this.protocol in DEFAULT_PORTS ? `${this.protocol}//${this.host}` : "null"; }
  get protocol() { return this.#parts.protocol; }
  set protocol(value) { this.#change({ protocol: `${String(value).split(":")[0]}:` }); }
  get username() { return this.#parts.username; }
  set username(value) { this.#change({ username: percentEncode(value, UNSAFE.user) }); }
  get password() { return this.#parts.password; }
  set password(value) { this.#change({ password: percentEncode(value, UNSAFE.user) }); }
  get host() { return this.hostname + (this.port && ":") + this.port; }
  set host(value) { this.#change({ hostname: value, port: /:\d+$/.test(value) ? "" : this.port }); }
  get hostname() { return this.#parts.hostname ?? ""; }
  set hostname(value) { this.#change({ hostname: value }); }
  get port() { return this.#parts.port; }
  set port(value) { this.#change({ port: String(value) }); }
  get pathname() { return this.#parts.path; }
  set pathname(value) { this.#change({ path: percentEncode(value, UNSAFE.path).replace(/^\/?/, "/") }); }
  get search() { return this.#parts.query ? `?${this.#parts.query}` : ""; }
  set search(value) { this.#change({ query: this.#optional(value, "?", UNSAFE.query) }); }
  get hash() { return this.#parts.fragment ? `#${this.#parts.fragment}` : ""; }
  set hash(value) { this.#change({ fragment: this.#optional(value, "#", UNSAFE.fragment) }); }
  get searchParams() { return this.#params; }
  toString() { return this.href; }
  toJSON() { return this.href; }
}

Object.assign(globalThis, { URL, URLSearchParams });
