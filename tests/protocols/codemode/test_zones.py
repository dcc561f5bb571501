"""A program's dates are those of Node, in the zones of `zoneinfo`."""

import json
import random
import subprocess
from datetime import UTC, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from support.programs import program

# Node has its own release of the database, so these are zones whose rules have settled.
ZONES = [
    *("UTC", "America/New_York", "america/los_angeles", "America/St_Johns", "Europe/London"),
    *("Europe/Berlin", "Asia/Tokyo", "Asia/Shanghai", "Australia/Lord_Howe", "Pacific/Chatham"),
    *("Pacific/Kiritimati", "Australia/Adelaide", "Etc/GMT+5", "+05:30", "-0330", "+14"),
]
# When New York, Europe and Lord Howe changed their clocks.
CHANGES = ["2024-03-10T07", "2024-11-03T06", "2024-03-31T01", "2024-10-27T01", "2024-04-06T15"]
DAYS = [
    *({}, {"weekday": "long"}, {"month": "short", "day": "numeric"}),
    {"year": "numeric", "month": "2-digit", "day": "2-digit"},
    {"year": "2-digit", "month": "numeric", "day": "numeric"},
    {"weekday": "short", "year": "numeric", "month": "long", "day": "numeric"},
]
TIMES = [
    *({}, {"hour": "numeric"}, {"minute": "2-digit"}, {"hour": "numeric", "minute": "2-digit"}),
    {"hour": "2-digit", "minute": "2-digit", "second": "2-digit", "fractionalSecondDigits": 2},
    {"hour": "2-digit", "minute": "2-digit", "hourCycle": "h24"},
    {"hour": "2-digit", "hourCycle": "h11"},
]
STYLES = [
    {"dateStyle": day, "timeStyle": time}
    for day in ("full", "long", "medium", "short")
    for time in ("long", "medium", "short")
]
NAMES = [{}, {}, *({"timeZoneName": form} for form in ("short", "shortOffset", "longOffset"))]
CLOCKS = [{}, {}, {"hour12": True}, {"hour12": False}]


def seconds(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def in_node(code):
    script = f"console.log(JSON.stringify((() => {{ {code} }})()))".encode()
    environment = {"TZ": "UTC", "LANG": "en_US.UTF-8"}
    return json.loads(subprocess.check_output([program("node")], input=script, env=environment))


def random_case(chance):
    options = chance.choice(DAYS) | chance.choice(TIMES) | chance.choice(NAMES)
    options = chance.choice([options, options, chance.choice(STYLES)]) | chance.choice(CLOCKS)
    # Node names no zone before 1970, except London.
    first = "1900" if options.get("timeZoneName", "").endswith("Offset") else "1972"
    anytime = chance.randrange(seconds(f"{first}-01-01") * 1000, seconds("2101-01-01") * 1000)
    change = seconds(chance.choice(CHANGES)) * 1000 - chance.randrange(2)
    locale = chance.choice(["en-US", "en-US", "en-GB", "en-CA", "sv-SE"])
    return locale, options | {"timeZone": chance.choice(ZONES)}, chance.choice([anytime, change])


async def test_dates_are_written_as_node_writes_them(run):
    chance = random.Random(1)
    code = f"""return {json.dumps([random_case(chance) for _ in range(300)])}.map(([l, o, t]) => {{
        const attempt = (f) => {{
          try {{ return f() }} catch (e) {{ return /not supported/.test(e) ? null : e.name }}
        }};
        return attempt(() => {{
          const f = new Intl.DateTimeFormat(l, o), d = new Date(t);
          const parts = f.formatToParts(t).map((p) => p.type + p.value.replace("\\u202f", " "));
          const own = ["", "Date", "Time"].map((kind) =>
            attempt(() => d[`toLocale${{kind}}String`](l, o)));
          return [l, o, f.format(d), parts, f.resolvedOptions(), own];
        }});
    }})"""
    pairs = list(zip((await run(code))["result"], in_node(code), strict=True))
    assert [(ours, theirs) for ours, theirs in pairs if ours and ours != theirs] == []
    assert [theirs for ours, theirs in pairs if not ours and theirs[0] != "sv-SE"] == []
    assert sum(bool(ours) and ours[0] == "sv-SE" for ours, _ in pairs) > 10


async def test_every_zone_has_the_times_that_zoneinfo_gives(run):
    chance, package = random.Random(1), files("tzdata")
    cases, expected = [], []
    for name in sorted({*(package / "zones").read_text().split()} - {"Factory"}):
        with (package / "zoneinfo" / name).open("rb") as file:
            zone = ZoneInfo.from_file(file)
        times = [chance.randrange(seconds("1900-01-01"), seconds("2101-01-01")) for _ in range(4)]
        cases.append([name, times])
        expected.append([f"{datetime.fromtimestamp(time, zone):%F %T}" for time in times])
    code = f"""return {json.dumps(cases)}.map(([timeZone, times]) =>
        times.map((time) => new Date(time * 1000).toLocaleString("sv-SE", {{ timeZone }})))"""
    assert (await run(code))["result"] == expected


@pytest.mark.parametrize(
    ("zone", "instant", "before", "after"),
    [
        ("America/New_York", "2100-03-14T07:00", "01:59:59", "03:00:00"),
        ("Europe/Dublin", "2100-10-31T01:00", "01:59:59", "01:00:00"),
        ("Australia/Lord_Howe", "2100-04-03T15:00", "01:59:59", "01:30:00"),
        ("America/Nuuk", "2100-03-28T01:00", "22:59:59", "00:00:00"),
        ("Asia/Kathmandu", "1985-12-31T18:30", "23:59:59", "00:15:00"),
    ],
)
async def test_clocks_change_at_the_exact_instant(run, zone, instant, before, after):
    code = f"""return [-1, 0].map((ms) => new Date(Date.parse("{instant}Z") + ms)
        .toLocaleTimeString("en-GB", {{ timeZone: "{zone}" }}))"""
    assert (await run(code))["result"] == [before, after]


async def test_the_usual_ways_to_convert_between_zones_work(run):
    code = """const d = new Date("2026-07-01T18:45:00Z"), timeZone = "Asia/Kolkata";
        return [
          d.toLocaleDateString("en-CA", { timeZone }),
          d.toLocaleString("sv", { timeZone }).replace(" ", "T"),
          (new Date(d.toLocaleString("en-US", { timeZone })) - d) / 60000,
          Number(d.toLocaleString("en-US", { timeZone, hour: "numeric", hour12: false })),
          Intl.DateTimeFormat().resolvedOptions().timeZone,
        ]"""
    assert (await run(code))["result"] == ["2026-07-02", "2026-07-02T00:15:00", 330, 0, "UTC"]


async def test_options_may_come_from_a_tool(run):
    code = """const options = await tools.echo({ value: { ["time" + "Zone"]: "Asia/Tokyo" } });
        return new Date(0).toLocaleTimeString("en-GB", options)"""
    assert (await run(code))["result"] == "09:00:00"


@pytest.mark.parametrize(
    "name", ["Mars/Olympus", "", None, "Asia", "../zones", "zone.tab", "constructor", "+24:00"]
)
async def test_an_unknown_zone_is_a_range_error(run, name):
    output = await run(f"1;\nnew Intl.DateTimeFormat('en', {{ timeZone: {json.dumps(name)} }})")
    assert output["message"].startswith("RangeError: Invalid time zone specified")
    assert output["line"] == 2
