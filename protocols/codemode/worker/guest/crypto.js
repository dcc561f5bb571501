// The parts of `crypto` that programs use. The worker does the hashing: see js_digests.py.
const ALGORITHMS = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
// Data leaves in pieces, so that the engine never holds a second copy of it.
const PIECE = 48 * 1024;
const digests = new Map();
let digestsMade = 0;

async function digest(algorithm, data) {
  const name = String(algorithm?.name ?? algorithm).toUpperCase();
  if (!ALGORITHMS.includes(name)) {
    const advice = `Use one of ${ALGORITHMS.join(", ")}, or Python's \`hashlib\`.`;
    throw new DOMException(`Unrecognized algorithm name: ${name}. ${advice}`, "NotSupportedError");
  }
  if (data instanceof ArrayBuffer) data = new Uint8Array(data);
  if (!ArrayBuffer.isView(data)) {
    throw new TypeError("digest takes an ArrayBuffer or a view of one. For text, use a TextEncoder.");
  }
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const number = digestsMade++;
  let at = 0;
  do post("H", `${number} ${name} ${bytes.subarray(at, (at += PIECE)).toBase64()}`);
  while (at < bytes.length);
  return new Promise((resolve) => digests.set(number, resolve));
}

function settleDigests(done) {
  for (const [number, hex] of done) {
    digests.get(number)?.(Uint8Array.fromHex(hex).buffer);
    digests.delete(number);
  }
}

const crypto = {
  subtle: { digest },
  getRandomValues(array) {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let at = 0; at < bytes.length; at++) bytes[at] = nextRandom();
    return array;
  },
  randomUUID() {
    const bytes = crypto.getRandomValues(new Buffer(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};
const ONLY_DIGEST = "For a hash, use `crypto.subtle.digest`, or Python's `hashlib`.";
absent(crypto, "crypto", "createHash createHmac", ONLY_DIGEST);
absent(crypto, "crypto", "randomBytes randomInt", "Use `crypto.getRandomValues`.");
absent(crypto.subtle, "crypto.subtle", "importKey generateKey sign verify encrypt decrypt", ONLY_DIGEST);

globalThis.crypto = crypto;
