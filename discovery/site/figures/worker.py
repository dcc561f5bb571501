"""The process that draws. It reads a list of jobs, and writes a line of JSON for each.

It imports nothing of Fanlight, so that it starts in a few milliseconds.
"""

import json
import sys
from typing import Any

_MEMORY_BYTES = 512 << 20
_MACROS = {"mbox": r"\text{#1}"}


def formulas(page: list[list[Any]]) -> list[str]:
    """Convert all formulas of a page at once, since they share macros and equation numbers."""
    from math_core import LatexToMathML

    converter = LatexToMathML(
        macros=_MACROS,
        continue_on_error=True,
        allow_unreliable_rendering=True,
        global_group=True,
        fancy_error=False,
        id_prefix="equation-",
    )
    return converter.convert_all([(tex, display) for tex, display in page])


def diagram(source: str) -> str:
    import mmdr

    return mmdr.render(source).svg()


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, source in json.load(sys.stdin):
        try:
            outcome = {"drawn": formulas(source) if kind == "formulas" else diagram(source)}
        except ValueError as error:
            outcome = {"error": str(error)}
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main()
