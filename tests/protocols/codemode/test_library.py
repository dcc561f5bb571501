# ruff: noqa: E501 (one expression a line)
"""What is added to each language gives what CPython or Node gives."""

import itertools
import json
import random
import re
import subprocess

import pytest

from support.programs import program

PYTHON = [
    "from operator import *\nr = [sorted([{'n': 2}, {'n': 1}], key=itemgetter('n')), itemgetter(1, 0)('ab'), add(1, 2), truth([]), contains('ab', 'a')]".replace("*", "itemgetter, add, truth, contains"),
    "import operator, functools, datetime\nr = [functools.reduce(operator.mul, [2, 3, 4]), operator.attrgetter('year', 'day')(datetime.date(2026, 1, 2))]",
    "import string\nr = [string.printable, string.hexdigits, string.capwords(' a  bc'), string.Template('$a ${b}c $$ $d $').safe_substitute({'a': 1}, b='é')]",
    "import heapq\nh = [5, 1, 4, 1, 3, 9, 2]\nheapq.heapify(h)\nheapq.heappush(h, 0)\nr = [list(h), heapq.heappop(h), heapq.heappushpop(h, 7), heapq.heapreplace(h, 8), h, list(heapq.merge([1, 4], [2, 3]))]",
    "from heapq import nlargest, nsmallest\nd = {'a': 1, 'b': 2, 'c': 2}\nr = [nlargest(2, d, key=d.get), nsmallest(2, d.items(), key=lambda p: -p[1]), nlargest(-1, d)]",
    "import csv, io\nout = io.StringIO()\nw = csv.DictWriter(out, fieldnames=['a', 'b'])\nw.writeheader()\nw.writerow({'a': 'x,\\ny', 'b': 'é\"'})\nr = [out.getvalue(), list(csv.DictReader(io.StringIO(out.getvalue())))]",
    "from io import StringIO\nwith StringIO('ab\\ncd\\r\\nef') as f:\n    r = [f.readline(), f.tell(), f.write('X'), f.read(2), f.readlines(), f.seek(0), f.truncate(4), f.getvalue(), list(StringIO('a\\rb', newline=''))]",
    "import io\nout = io.StringIO()\nprint(1, 'a', file=out, sep='-')\nr = out.getvalue()",
    "import re\nr = [re.sub(r'\\d+', lambda m: str(int(m[0]) * 2), 'é1 22 3', count=2), re.compile('a', re.I).sub(lambda m: m.group(0) * 2, 'aAb'), re.subn('a', 'b', 'aa'), re.sub('(a)', r'\\1\\1', 'Aa', flags=re.I)]",
    "from re import sub, escape\nr = sub(escape('a.'), lambda m: 'x', 'a.ab')",
    "rows = [{'s': 1}, {}]\nr = [next(x for x in rows if x['s']), any(x['s'] for x in rows), all(not x['s'] for x in rows), next((x for x in []), 7), any(x for x in []), all(x for x in [])]",
    "import itertools\nr = [next(n for n in itertools.count() if n * n > 50), next((a, b) for a in itertools.count() for b in range(a) if b == 2), list(itertools.islice((n * n for n in itertools.count()), 3))]",
    "it = iter([1, 2, 3, 4])\nr = [any(n == 2 for n in it), list(it)]",
    "r = [any((found := n) > 1 for n in [1, 2, 3]), found]",
    "x = [[0, 1], [2]]\nr = [next(x for x in x), all(any(n for n in row) for row in x)]",
    "g = (1 // n for n in [1, 0])\nr = next(g)",
    "def any(items):\n    return list(items)\nr = any(n for n in [1, 2])",
    "from urllib.parse import parse_qs, quote, unquote, urlencode, urlparse\nu = urlparse('https://A@X.example:8/p?a=1&a=%C3%A9+b&c=#f')\nr = [u.hostname, u.port, u.path, u.fragment, parse_qs(u.query), quote('a b/é'), unquote('%zz%41%\\n%'), urlencode({'a': [1, 2], 'b': 'c d'}, doseq=True)]",
    "import urllib.parse\nr = urllib.parse.quote_plus('a b/c')",
    "from collections import Counter, OrderedDict\nfrom datetime import datetime\nr = [OrderedDict(a=1), Counter('aab').most_common(1), datetime.utcfromtimestamp(5).isoformat(), callable(len), callable(lambda: 0), callable(int), callable(1)]",
    "from dataclasses import asdict, dataclass, field\n@dataclass\nclass A:\n    parts: list = field(default_factory=list)\nr = asdict(A([A(), (1, {'a': A()})]))",
    "import textwrap\nr = [textwrap.dedent('  a\\n \\n    b\\n'), textwrap.indent('a\\n\\nb', '> ')]",
]  # fmt: skip


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("code", PYTHON)
async def test_python_gives_what_cpython_gives(run, code):
    exec(code, names := {"__name__": "builtins"})
    output = await run(f"{code}\nreturn r", "python")
    assert output.get("result", output) == json.loads(json.dumps(names["r"]))


async def test_text_is_wrapped_as_cpython_wraps_it(run):
    chance = random.Random(1)
    words = [
        "a",
        "the",
        "well-known",
        "x-y-zed",
        "so--then",
        "1-2",
        "extraordinarily",
        " ",
        "\n",
        "é\t",
    ]
    options = [{}, {"max_lines": 2}, {"subsequent_indent": "> "}, {"break_long_words": False}]
    cases = [
        (" ".join(chance.choices(words, k=9)), chance.randint(8, 30), chance.choice(options))
        for _ in range(150)
    ]
    code = (
        f"import textwrap as t\nr = [[t.wrap(s, w, **o), t.shorten(s, w)] for s, w, o in {cases}]"
    )
    exec(code, names := {})
    assert (await run(f"{code}\nreturn r", "python"))["result"] == names["r"]


async def test_each_uuid_is_new_and_of_version_4(run):
    js = await run("return [crypto.randomUUID(), crypto.randomUUID()]")
    code = "import random, uuid\nrandom.seed(1)\nreturn [uuid.uuid4(), str(uuid.uuid4())]"
    ids = [*js["result"], *(await run(code, "py"))["result"], *(await run(code, "py"))["result"]]
    assert len(set(ids)) == 6
    assert all(re.fullmatch(r"\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}", each) for each in ids)


def combinations(**choices):
    for values in itertools.product(*([None, *each] for each in choices.values())):
        yield {
            name: value for name, value in zip(choices, values, strict=True) if value is not None
        }


NUMBER_OPTIONS = [
    options | {"currency": "usd" if len(options) % 2 else "JPY"}
    for options in combinations(style=["percent", "currency"], minimumFractionDigits=[0, 3], maximumFractionDigits=[1, 4], useGrouping=[False])
]  # fmt: skip
DAYS = combinations(weekday=["long", "short"], year=["numeric", "2-digit"], month=["numeric", "2-digit", "short", "long"], day=["numeric", "2-digit"])  # fmt: skip
TIMES = [*combinations(hour=["numeric", "2-digit"], minute=["2-digit"], second=["numeric"], hour12=[False])]  # fmt: skip
DATE_OPTIONS = [day | time for n, day in enumerate(DAYS) for time in ({}, TIMES[n % len(TIMES)])]
STYLES = [
    *combinations(dateStyle=["full", "long", "medium", "short"], timeStyle=["medium", "short"])
]
# A null marks a refusal, which is allowed wherever the answer would not be Node's.
TRY = "const attempt = (f) => { try { return f() } catch { return null } };"
JAVASCRIPT = {
    "buffers": """const text = "héllo ✓ ~?>"; return [
        ...["base64", "base64url", "hex", "latin1", "ascii", "UTF-8"].map((e) => Buffer.from(text).toString(e)),
        ...["aGk", "aG\\nk=\\n", "-_-_", "aGk=aGk=", "a"].map((s) => Buffer.from(s, "base64").toString("hex")),
        Buffer.from("41zz42", "hex").toString(), Buffer.byteLength(text), JSON.stringify(Buffer.from([1])),
        Buffer.concat([Buffer.from("ab"), Buffer.from("cd")], 3).slice(1).toString(), `${Buffer.from([255])}`,
        Buffer.from(text).indexOf("llo"), Buffer.from("a").equals(Buffer.alloc(1, 97))]""",
    "numbers": f"""return {json.dumps(NUMBER_OPTIONS)}.flatMap((options) =>
        [0, -0.0004, 1.005, 2.5, -1234567.8915, 1e21, 1e-7, NaN, 12345678901234567890n].map(
          (n) => attempt(() => n.toLocaleString("en-US", options))))""",
    "dates": f"""return {json.dumps(DATE_OPTIONS + TIMES)}.flatMap((options, n) =>
        ["", "Date", "Time"].map((kind) => attempt(() =>
          new Date(["2026-03-05T00:04:09Z", "2009-11-25T15:30:00Z"][n % 3 % 2])[`toLocale${{kind}}String`](undefined, options))))""",
    "styles": f"return {json.dumps(STYLES)}.map((o) => new Intl.DateTimeFormat('en', o).format(1e12))",
    "order": """const words = ["b", "A", "a", "B", "é", "e", "E", "f", "Zoë", "zoe", "a-b", "a b", "ab", "a_b", "a10", "a2", "a02x", "_x", "1", "", "Ørn", "ost", "straße", "strasse", "è", "ê"];
        return [{}, { numeric: true }, { sensitivity: "base" }].map((o) => [...words].sort((a, b) => a.localeCompare(b, undefined, o)))""",
}  # fmt: skip


@pytest.mark.parametrize("name", JAVASCRIPT)
async def test_javascript_gives_what_node_gives(run, name):
    code = TRY + JAVASCRIPT[name]
    script = f"console.log(JSON.stringify((() => {{ {code} }})()))"
    environment = {"TZ": "UTC", "LANG": "en_US.UTF-8"}
    node = subprocess.run([program("node")], input=script.encode(), env=environment, capture_output=True, check=True)  # fmt: skip
    output = await run(code)
    pairs = list(zip(output.get("result") or output, json.loads(node.stdout), strict=True))
    assert [(ours, theirs) for ours, theirs in pairs if ours not in (theirs, None)] == []
    assert sum(ours is not None for ours, _ in pairs) > len(pairs) / 2


@pytest.mark.parametrize(
    ("language", "code", "advice"),
    [
        ("js", "(1.5).toLocaleString('de-DE')", "toFixed"),
        ("js", "(1.5).toLocaleString('en-US', { notation: 'compact' })", "toFixed"),
        (
            "js",
            "new Date().toLocaleString('en-US', { timeZone: 'Asia/Tokyo', timeStyle: 'full' })",
            "longOffset",
        ),
        ("js", "new Date().toLocaleString('de-DE', { timeZone: 'Europe/Berlin' })", "en-GB"),
        ("js", "crypto.subtle.importKey()", "crypto.subtle.digest"),
        ("py", "from zoneinfo import ZoneInfo", "Intl.DateTimeFormat"),
        ("js", "crypto.createHash('md5')", "hashlib"),
        ("js", "require('crypto')", "are globals"),
        ("js", "new AbortController()", "Promise.race"),
        ("py", "import pandas", "statistics"),
        ("py", "from dateutil import parser", "datetime"),
        ("py", "import urllib.request", "use `tools`"),
        ("py", "from io import BytesIO", "bytes"),
        ("py", "from functools import cmp_to_key", "tuple"),
    ],
)
async def test_what_is_missing_fails_with_the_thing_to_use(run, language, code, advice):
    assert advice in (await run(code, language))["message"]


async def test_every_module_that_the_description_names_can_be_imported(run, gateway):
    listing = gateway.runtime.dispatcher.registry
    description = next(c for c in listing if c.name == "execute").contract.describe(list(listing))
    names = re.search(r"some in part: (.*?)\.\n", description)[1]
    assert (await run(f"import {names}\nreturn 1", "python")).get("result") == 1
