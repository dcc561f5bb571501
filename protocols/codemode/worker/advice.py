"""What to use in place of a global or a module that a program does not have."""

import re

ONLY_TOOLS = "There is no network, file, environment or package here: use `tools`."
NO_IMPORTS = f"{ONLY_TOOLS} `Buffer`, `crypto` and `URL` are globals."

_JAVASCRIPT = {
    "fetch XMLHttpRequest WebSocket EventSource Request Response Headers axios process Deno Bun "
    "fs __dirname localStorage document navigator": ONLY_TOOLS,
    "require": NO_IMPORTS,
    "window self global": "Use `globalThis`.",
    "setImmediate requestAnimationFrame": "Use `setTimeout`.",
    "sleep delay": "Use `await new Promise((resolve) => setTimeout(resolve, ms))`.",
    "AbortController AbortSignal": "Use `Promise.race` with a `setTimeout`.",
    "Blob File FormData": "Give a tool a file as `{ data, filename }`, with `data` in base64.",
    "DOMParser": "Use regular expressions.",
    "Temporal moment dayjs": "Use `Date`, and `Intl.DateTimeFormat` for time zones.",
    "_ lodash": "Use array methods and `Object.groupBy`.",
    "ReadableStream WritableStream TransformStream": "Use arrays: a tool gives its whole result.",
    "print alert": "Use `console.log`.",
}
_PYTHON = {
    "numpy pandas scipy polars": "Use lists and dicts, with `statistics` and `collections`.",
    "dateutil calendar arrow": "Use `datetime`, with `timezone` and `timedelta`.",
    "pytz zoneinfo": "For a named zone, write the program in JavaScript, with "
    "`Intl.DateTimeFormat`. For a fixed offset, use `datetime.timezone`.",
    "logging pprint traceback warnings tabulate": "Use `print`, and `json.dumps` with `indent`.",
    "concurrent threading multiprocessing queue": "Use `asyncio.gather`.",
    "secrets": "Use `uuid.uuid4` or `random`.",
    "hmac zlib": "Use `hashlib`.",
    "fractions numbers": "Use `decimal`.",
    "enum pydantic attrs types abc": "Use `dataclasses`, dicts or plain constants.",
    "contextlib": "Use `try`.",
    "html xml bs4 lxml difflib shlex": "Use `re` and string methods.",
    "yaml ast pickle": "Use `json` or `tomllib`.",
    "struct array codecs": "Use `bytes`, `base64` and `binascii`.",
}
_UNDEFINED = re.compile(r"'?(\w+)'? is not defined")
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
_NO_MEMBER = re.compile(r"ImportError: cannot import name|AttributeError: (module|type object) ")
_INSTEAD = {
    "BytesIO": "Use `bytes`.",
    "cmp_to_key": "Give `key` a function that returns a tuple.",
    "maketrans translate": "Use `replace` or `re.sub`.",
    "isocalendar": "Use `strftime('%G-%V')`.",
    "asdict OrderedDict": "Import it with `from`.",
    "methodcaller": "Use a lambda.",
    "uuid1 uuid3 uuid5": "Use `uuid4`, or `hashlib`.",
}


def for_javascript(name: str, message: str) -> str | None:
    if name != "ReferenceError":
        return None
    if "module" in message:
        return NO_IMPORTS
    return _among(_JAVASCRIPT, found[1]) if (found := _UNDEFINED.match(message)) else None


def for_python(text: str) -> str | None:
    if found := _NO_MODULE.match(text):
        return _among(_PYTHON, found[1]) or ONLY_TOOLS
    if text.startswith("PermissionError") or "this environment" in text:
        return ONLY_TOOLS
    if text.startswith(("ImportError", "AttributeError")):
        known = (_among(_INSTEAD, word) for word in re.findall(r"'(\w+)'", text))
        partial = "This Python's modules are partial, so write that part out."
        return next(filter(None, known), partial if _NO_MEMBER.match(text) else None)
    return None


def _among(advice: dict[str, str], name: str) -> str | None:
    return next((text for names, text in advice.items() if name in names.split()), None)
