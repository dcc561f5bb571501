// Dates and times as text, in en-US and in the locales that programs borrow for the order of their
// numbers. Options become a pattern such as "{month}/{day}", and whatever has none throws.

const DATE_ADVICE =
  "Use en-US, en-GB or en-CA with the usual parts of a date, or else `formatToParts` or `toISOString`.";
const ZONE_ADVICE = 'Use `timeZoneName: "short"` or `"longOffset"`, or `timeStyle: "long"`.';
const MONTHS = "January February March April May June July August September October November December";
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

// A locale abbreviates only the zones near it. The offsets tell Chicago's CST from Havana's.
const AMERICAN = "GMT+0 AST-4 ADT-3 EST-5 EDT-4 CST-6 CDT-5 MST-7 MDT-6 PST-8 PDT-7 AKST-9 AKDT-8 HST-10";
const EUROPEAN = "GMT+0 WET+0 WEST+1 CET+1 CEST+2 EET+2 EEST+3";
const LOCALES = {
  "en-US": { order: "month day year", mark: "/", cycle: "h12", periods: "AM PM", near: AMERICAN },
  "en-CA": { order: "year month day", mark: "-", cycle: "h12", periods: "a.m. p.m.", near: `${AMERICAN} NST-3:30 NDT-2:30` },
  "en-GB": { order: "day month year", mark: "/", cycle: "h23", periods: "am pm", near: `${EUROPEAN} BST+1` },
  "sv-SE": { order: "year month day", mark: "-", cycle: "h23", periods: "fm em", near: EUROPEAN },
};

const [FIGURES, WORDS] = [["numeric", "2-digit"], ["long", "short"]];
const DATE_STYLES = {
  full: { weekday: "long", year: "numeric", month: "long", day: "numeric" },
  long: { year: "numeric", month: "long", day: "numeric" },
  medium: { year: "numeric", month: "short", day: "numeric" },
  short: { year: "numeric", month: "numeric", day: "numeric" },
};
const TIME_STYLES = {
  full: { hour: "numeric", minute: "numeric", second: "numeric", timeZoneName: "long" },
  long: { hour: "numeric", minute: "numeric", second: "numeric", timeZoneName: "short" },
  medium: { hour: "numeric", minute: "numeric", second: "numeric" },
  short: { hour: "numeric", minute: "numeric" },
};
const FIELDS = {
  ...{ weekday: WORDS, year: FIGURES, month: [...FIGURES, ...WORDS], day: FIGURES },
  ...{ hour: FIGURES, minute: FIGURES, second: FIGURES, fractionalSecondDigits: [1, 2, 3] },
  timeZoneName: [...WORDS, "shortOffset", "longOffset"],
};
const DATE_OPTIONS = {
  ...FIELDS,
  ...{ dateStyle: Object.keys(DATE_STYLES), timeStyle: Object.keys(TIME_STYLES) },
  ...{ timeZone: null, hour12: [true, false], hourCycle: ["h11", "h12", "h23", "h24"] },
  ...{ calendar: ["gregory"], numberingSystem: ["latn"] },
};

function dateLocale(locales) {
  const wanted = firstLocale(locales);
  const found = Object.keys(LOCALES).find((name) => name.toLowerCase() === wanted.replace(/^sv$/, "sv-se"));
  if (!found) throw unsupported(`The locale ${locales}`, DATE_ADVICE);
  return found;
}

const hasDay = (fields) => fields.weekday ?? fields.year ?? fields.month ?? fields.day;
const hasTime = (fields) => fields.hour ?? fields.minute ?? fields.second ?? fields.fractionalSecondDigits;

// `needs` is "date", "time", "both" or "either": what is shown when the options name none of it.
function fieldsOf(options, locale, needs) {
  const { dateStyle, timeStyle } = options;
  const fields = Object.fromEntries(Object.entries(options).filter(([name]) => name in FIELDS));
  if (dateStyle || timeStyle) {
    const clash = Object.keys(fields)[0] ?? { date: timeStyle && "timeStyle", time: dateStyle && "dateStyle" }[needs];
    if (clash) throw new TypeError(`The option ${clash} cannot go with this method or style.`);
    assign(fields, DATE_STYLES[dateStyle], TIME_STYLES[timeStyle]);
    if (dateStyle === "short" && locale === "en-US") fields.year = "2-digit";
    if (timeStyle && LOCALES[locale].cycle === "h23") fields.hour = "2-digit";
    return fields;
  }
  const isBare = !hasDay(fields) && !hasTime(fields);
  if (needs === "date" ? !hasDay(fields) : isBare && needs !== "time") assign(fields, DATE_STYLES.short);
  if (needs === "time" ? !hasTime(fields) : isBare && needs === "both") assign(fields, TIME_STYLES.medium);
  return fields;
}

// Returns the fields with the widths that the locale gives them, which may not be those asked for.
function widened(fields, locale, hasPeriod) {
  const { weekday, year, month, day, hour, minute, second, timeZoneName } = fields;
  const wide = { ...fields };
  const widen = (...names) => names.forEach((name) => (wide[name] &&= "2-digit"));
  if (locale !== "en-US" && FIGURES.includes(month) && (day || year)) {
    if (weekday || ![month, day].includes("2-digit")) widen("month", "day");
  }
  // A 24-hour clock has a leading zero, apart from these cases in the locales where it is usual.
  const isExact = minute === "2-digit" && (second ? second === "2-digit" : !timeZoneName) && (day || !weekday);
  const keepsHour = isExact || (second && WORDS.includes(timeZoneName));
  if (!hasPeriod && !(keepsHour && LOCALES[locale].cycle === "h23")) widen("hour");
  if (minute && (hour || second)) widen("minute", "second");
  else if (minute || second) wide[minute ? "minute" : "second"] = "numeric";
  return wide;
}

const slots = (fields, order) => order.split(" ").filter((name) => fields[name]).map((name) => `{${name}}`);

function dayPattern(fields, locale) {
  const { weekday, year, month, day } = fields;
  const isInWords = WORDS.includes(month);
  const hasGap = (weekday && (year || month || day) && !(month && day)) || (day && year && !month);
  if (hasGap || (locale === "sv-SE" && (weekday || isInWords || (month && day && !year)))) {
    throw unsupported(`This choice of a date's parts in ${locale}`, DATE_ADVICE);
  }
  const { order, mark } = LOCALES[locale];
  let text = slots(fields, order).join(isInWords ? " " : mark);
  if (isInWords && locale !== "en-GB") text = slots(fields, "month day year").join(" ").replace("{day} ", "{day}, ");
  return [weekday && "{weekday}", text].filter(Boolean).join(locale === "en-GB" && !year ? " " : ", ");
}

function timePattern(fields, locale, hasPeriod) {
  const { hour, minute, second, fractionalSecondDigits, timeZoneName } = fields;
  if ((hour && second && !minute) || (fractionalSecondDigits && !second)) {
    throw unsupported("This choice of a time's parts", DATE_ADVICE);
  }
  let text = slots(fields, "hour minute second").join(":");
  if (fractionalSecondDigits) text += `${locale === "sv-SE" ? "," : "."}{fractionalSecond}`;
  if (hour && hasPeriod) text += " {dayPeriod}";
  return [text, timeZoneName && "{timeZoneName}"].filter(Boolean).join(" ");
}

function patternOf(fields, locale, hasPeriod) {
  const halves = [dayPattern(fields, locale), timePattern(fields, locale, hasPeriod)];
  const isBrief = halves[0] === "{weekday}" && /^{hour}(:{minute}|:{second}| {dayPeriod})+$/.test(halves[1]);
  const joint = locale === "sv-SE" || isBrief ? " " : fields.month === "long" ? " at " : ", ";
  return halves.filter(Boolean).join(joint);
}

function written(number, form, words) {
  if (form === "numeric") return String(number);
  if (form === "2-digit") return String(number % 100).padStart(2, "0");
  return words.split(" ")[number - 1].slice(0, form === "short" ? 3 : undefined);
}

function zoneText({ offset, abbreviation }, form, locale, time) {
  if (abbreviation === "UTC" && WORDS.includes(form)) return form === "long" ? "Coordinated Universal Time" : "UTC";
  const clock = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 19);
  const shown = form === "longOffset" ? clock.replace(/:00$/, "") : clock.replace(/^0|(:00)+$/g, "");
  const signed = `${offset < 0 ? "-" : "+"}${shown}`;
  // Locales have no names for zones before 1970.
  const isNamed = form === "short" && time >= 0 && LOCALES[locale].near.split(" ").includes(abbreviation + signed);
  return isNamed ? abbreviation : `GMT${locale === "sv-SE" ? signed.replace("-", "\u2212") : signed}`;
}

function makeDateFormat(locales, given, needs) {
  const locale = dateLocale(locales);
  const options = checkedOptions(given, DATE_OPTIONS, DATE_ADVICE);
  const zone = "timeZone" in options ? zoneNamed(String(options.timeZone)) : UTC;
  const cycle = { true: "h12", false: "h23" }[options.hour12] ?? options.hourCycle ?? LOCALES[locale].cycle;
  const hasPeriod = cycle === "h11" || cycle === "h12";
  const fields = widened(fieldsOf(options, locale, needs), locale, hasPeriod);
  if (fields.timeZoneName === "long" && (zone !== UTC || locale === "sv-SE")) {
    throw unsupported("A time zone's long name", ZONE_ADVICE);
  }
  // Literal text is at the even places, and the names of fields at the odd ones.
  const pieces = patternOf(fields, locale, hasPeriod).split(/[{}]/);
  const hours = hasPeriod ? 12 : 24;
  const midnight = cycle === "h12" || cycle === "h24" ? hours : 0;

  function textOf(type, local, state) {
    const form = fields[type];
    switch (type) {
      case "weekday": return written(local.getUTCDay() + 1, form, WEEKDAYS);
      case "year": return written(local.getUTCFullYear(), form);
      case "month": {
        const text = written(local.getUTCMonth() + 1, form, MONTHS);
        return text === "Sep" && locale === "en-GB" ? "Sept" : text;
      }
      case "day": return written(local.getUTCDate(), form);
      case "hour": return written(local.getUTCHours() % hours || midnight, form);
      case "minute": return written(local.getUTCMinutes(), form);
      case "second": return written(local.getUTCSeconds(), form);
      case "fractionalSecond": return local.toISOString().slice(-4, fields.fractionalSecondDigits - 4);
      case "dayPeriod": return LOCALES[locale].periods.split(" ")[+(local.getUTCHours() >= 12)];
      default: return zoneText(state, form, locale, local - state.offset * 1000);
    }
  }

  function texts(date = Date.now()) {
    const time = new Date(date).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const state = zone.at(Math.floor(time / 1000));
    const local = new Date(time + state.offset * 1000);
    if (!(local.getUTCFullYear() >= 1583)) throw unsupported("So distant a year", DATE_ADVICE);
    return pieces.map((piece, at) => (at % 2 ? textOf(piece, local, state) : piece));
  }

  const { dateStyle, timeStyle } = options;
  const shown = Object.entries(dateStyle || timeStyle ? { dateStyle, timeStyle } : fields);
  return {
    format: (date) => texts(date).join(""),
    formatToParts: (date) =>
      texts(date)
        .map((value, at) => ({ type: at % 2 ? pieces[at] : "literal", value }))
        .filter(({ value }) => value),
    resolvedOptions: () => ({
      ...{ locale, calendar: "gregory", numberingSystem: "latn", timeZone: zone.name },
      ...(fields.hour && { hourCycle: cycle, hour12: hasPeriod }),
      ...Object.fromEntries(shown.filter(([, form]) => form)),
    }),
  };
}

// Making a format takes far longer than using it, and a loop asks for the same one again.
const dateFormats = new Map();

function dateFormat(locales, options, needs) {
  if (dateFormats.size > 100) dateFormats.clear();
  let key = `${locales} ${needs}`;
  for (const name in options) key += ` ${name}=${options[name]}`;
  return dateFormats.get(key) ?? dateFormats.set(key, makeDateFormat(locales, options, needs)).get(key);
}

for (const [name, needs] of [["", "both"], ["Date", "date"], ["Time", "time"]]) {
  Date.prototype[`toLocale${name}String`] = function (locales, options) {
    return Number.isNaN(this.getTime()) ? "Invalid Date" : dateFormat(locales, options, needs).format(this);
  };
}

Intl.DateTimeFormat = function (locales, options) {
  return assign(create(Intl.DateTimeFormat.prototype), dateFormat(locales, options, "either"));
};
absent(Intl.DateTimeFormat.prototype, "DateTimeFormat", "formatRange formatRangeToParts", "Format each date.");
absent(Intl, "Intl", "supportedValuesOf", "To test a time zone, catch the RangeError of `Intl.DateTimeFormat`.");
