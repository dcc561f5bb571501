// The parts of Node's `Buffer` that programs use.

// A property that exists only to say what to use in its place.
function absent(owner, label, names, advice) {
  for (const name of names.split(" ")) {
    const get = () => {
      throw new TypeError(`${label}.${name} is not available here. ${advice}`);
    };
    defineProperty(owner, name, { get, configurable: true });
  }
}

function bytesOf(binary) {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

function binaryOf(bytes) {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    binary += String.fromCharCode.apply(null, bytes.subarray(at, at + 8192));
  }
  return binary;
}

// As in Node, either alphabet is read, and whatever is in neither is skipped.
function fromBase64(text) {
  const digits = text.split("=")[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^\w+/]/g, "");
  return bytesOf(atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits));
}

const toBase64 = (bytes) => btoa(binaryOf(bytes));
const CODECS = {
  utf8: [
    (text) => new TextEncoder().encode(text),
    (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes),
  ],
  base64: [fromBase64, toBase64],
  base64url: [
    fromBase64,
    (bytes) => toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
  ],
  hex: [
    (text) => (text.match(/[\da-f]{2}/giy) ?? []).map((pair) => parseInt(pair, 16)),
    (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""),
  ],
  latin1: [bytesOf, binaryOf],
  binary: [bytesOf, binaryOf],
  ascii: [bytesOf, (bytes) => binaryOf(bytes.map((byte) => byte & 127))],
};

function codec(encoding) {
  const name = String(encoding ?? "utf8").toLowerCase().replace("-", "");
  if (Object.hasOwn(CODECS, name)) return CODECS[name];
  throw new TypeError(`Unknown encoding: ${encoding}. Use one of ${Object.keys(CODECS).join(", ")}.`);
}

class Buffer extends Uint8Array {
  static from(value, ...rest) {
    if (typeof value === "string") return new Buffer(codec(rest[0])[0](value));
    if (value instanceof ArrayBuffer) return new Buffer(value, ...rest);
    if (typeof value === "object" && value !== null) {
      const items = value.type === "Buffer" ? value.data : value;
      if (typeof items.length === "number") return new Buffer(items);
    }
    throw new TypeError("Buffer.from takes a string, an array of bytes or an ArrayBuffer.");
  }

  static alloc(size, fill = 0) {
    if (typeof fill !== "number") throw new TypeError("Buffer.alloc fills only with a number here.");
    return new Buffer(size).fill(fill);
  }

  static byteLength(value, encoding) {
    return typeof value === "string" ? codec(encoding)[0](value).length : value.byteLength;
  }

  static concat(parts, size = parts.reduce((sum, part) => sum + part.length, 0)) {
    const whole = new Buffer(size);
    let at = 0;
    for (const part of parts) {
      whole.set(part.subarray(0, size - at), at);
      at = Math.min(at + part.length, size);
    }
    return whole;
  }

  static isBuffer(value) {
    return value instanceof Buffer;
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return this.length === other.length && this.every((byte, at) => byte === other[at]);
  }

  // A typed array's own would look for the text among its numbers.
  indexOf(value, from) {
    if (typeof value === "number") return super.indexOf(value, from);
    return binaryOf(this).indexOf(binaryOf(Buffer.from(value)), from < 0 ? this.length + from : from);
  }

  includes(value, from) {
    return this.indexOf(value, from) >= 0;
  }

  toString(encoding, start, end) {
    return codec(encoding)[1](this.subarray(start, end));
  }

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  }
}

const BY_HAND = "Use `toString`, indexes or a DataView.";
absent(Buffer.prototype, "buffer", "write copy compare lastIndexOf readUInt8 writeUInt8", BY_HAND);
absent(Buffer.prototype, "buffer", "readUInt16BE readUInt16LE readUInt32BE readUInt32LE", BY_HAND);

globalThis.Buffer = Buffer;
