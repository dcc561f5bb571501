// A time zone's offset at any instant, from the TZif files (RFC 8536) that js_zones.py sends.
//
// A zone is `{ name, at }`. `at(seconds)` gives `{ offset, abbreviation }`, with the offset in
// seconds east of UTC.
let zoneFiles;
const zones = new Map();

function fixedZone(name, offset, abbreviation) {
  return { name, at: () => ({ offset, abbreviation }) };
}

const UTC = fixedZone("UTC", 0, "UTC");

function secondsOf(clock) {
  const [hours, minutes = 0, seconds = 0] = clock.replace(/^[+-]/, "").split(":");
  return (clock[0] === "-" ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds));
}

// When the clocks change in a year, as local time. "M3.5.0/1" is March's last Sunday at 01:00.
function changeOf(rule) {
  const [month, week, weekday, clock = "2"] = rule.slice(1).split(/[./]/);
  const time = secondsOf(clock);
  return (year) => {
    const earliest = week < 5 ? Date.UTC(year, month - 1, week * 7 - 6) : Date.UTC(year, month, -6);
    const days = (weekday - new Date(earliest).getUTCDay() + 7) % 7;
    return earliest / 1000 + days * 86400 + time;
  };
}

// The rule that holds after a file's last transition, such as "CET-1CEST,M3.5.0,M10.5.0/3".
function readRule(text) {
  const [states, ...changes] = text.split(",");
  if (changes.some((change) => change[0] !== "M")) throw unsupported(`The rule ${text}`, "Use an offset.");
  const [, name, west, summerName, summerWest] = states.split(/(<.*?>|[A-Za-z]+)/);
  const standard = { offset: -secondsOf(west), abbreviation: name };
  if (!summerName) return () => standard;
  const offset = summerWest ? -secondsOf(summerWest) : standard.offset + 3600;
  const summer = { offset, abbreviation: summerName };
  const [start, end] = changes.map(changeOf);
  return (seconds) => {
    const year = new Date(seconds * 1000).getUTCFullYear();
    const [from, to] = [start(year) - standard.offset, end(year) - summer.offset];
    const isSummer = from < to ? seconds >= from && seconds < to : seconds >= from || seconds < to;
    return isSummer ? summer : standard;
  };
}

function readZoneFile(bytes) {
  const view = new DataView(bytes.buffer);
  const text = binaryOf(bytes);
  // The first header and its data are for 32-bit readers.
  const header = text.indexOf("TZif", 44);
  const count = view.getUint32(header + 32);
  const times = header + 44;
  const types = times + count * 9;
  const abbreviations = types + view.getUint32(header + 36) * 6;
  const rule = readRule(text.split("\n").at(-2));
  return (seconds) => {
    let passed = 0;
    for (let most = count; passed < most; ) {
      const middle = (passed + most) >> 1;
      // The engine compares a negative BigInt with a negative Number wrongly.
      if (Number(view.getBigInt64(times + middle * 8)) <= seconds) passed = middle + 1;
      else most = middle;
    }
    if (passed === count) return rule(seconds);
    const type = types + (passed && bytes[times + count * 8 + passed - 1]) * 6;
    const from = abbreviations + bytes[type + 5];
    return { offset: view.getInt32(type), abbreviation: text.slice(from, text.indexOf("\0", from)) };
  };
}

function findZone(wanted) {
  if (/^(etc\/)?(utc|uct|universal|zulu|greenwich|gmt([+-]?0)?)$/i.test(wanted)) return UTC;
  const [, hours, minutes = "00"] = /^([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?$/.exec(wanted) ?? [];
  if (hours) {
    const offset = secondsOf(`${hours}:${minutes}`);
    return offset ? fixedZone(`${hours}:${minutes}`, offset) : fixedZone("+00:00", 0, "GMT");
  }
  if (!zoneFiles) throw unsupported("An option with a computed name", "Write `timeZone` out.");
  const found = zoneFiles.get(wanted.toLowerCase());
  if (found) return { name: found.name, at: readZoneFile(Uint8Array.fromBase64(found.file)) };
  const advice = "Use an IANA name such as America/New_York, or an offset such as +05:30.";
  throw new RangeError(`Invalid time zone specified: ${wanted}. ${advice}`);
}

function zoneNamed(name) {
  return zones.get(name) ?? zones.set(name, findZone(name)).get(name);
}

function setZones(files) {
  zoneFiles = new Map();
  for (const [names, file] of files) for (const name of names) zoneFiles.set(name.toLowerCase(), { name, file });
}
