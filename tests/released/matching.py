"""Check that what the release sent is still there, whatever has been added beside it."""

import re

TYPES = {"<number>": (int, float), "<boolean>": (bool,)}


def assert_holds(actual, expected):
    """An object may have more keys, and a list more items, in any order. `...` is any text."""
    assert not (fault := _fault(actual, expected, "value")), fault


def _fault(actual, expected, place):
    match expected, actual:
        case dict(), dict():
            if missing := expected.keys() - actual.keys():
                return f"{place} has lost {sorted(missing)}: {actual!r}"
            faults = (_fault(actual[key], expected[key], f"{place}.{key}") for key in expected)
            return next(filter(None, faults), None)
        case list(), list():
            for item in expected:
                if all(_fault(other, item, place) for other in actual):
                    return f"{place} has nothing like {item!r}: {actual!r}"
            return None
        case str(), _ if expected in TYPES:
            fits = type(actual) in TYPES[expected]
        case str(), str():
            fits = re.fullmatch(".*".join(map(re.escape, expected.split("..."))), actual, re.DOTALL)
        case _:
            fits = type(actual) is type(expected) and actual == expected
    return None if fits else f"{place} is {actual!r}, not {expected!r}"
