"""TeX as MathML."""

import re
from collections.abc import Sequence
from html import escape, unescape

from .drawing import Job, Outcome
from .labels import undrawn

ELEMENTS = {
    *("math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded"),
    *("mphantom", "mprescripts", "mroot", "mrow", "ms", "mspace", "msqrt", "mstyle", "msub"),
    *("msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
ATTRIBUTES = {
    *("accent", "accentunder", "columnspan", "data-style", "depth", "display", "displaystyle"),
    *("form", "height", "largeop", "linethickness", "lspace", "mathcolor", "mathvariant"),
    *("maxsize", "minsize", "movablelimits", "notation", "rowspan", "rspace", "scriptlevel"),
    *("stretchy", "symmetric", "voffset", "width"),
}

# MathJax and KaTeX know these environments, and the library only the ones beside them.
_ALIKE = {"split": "aligned", "eqnarray": "align", "flalign": "align"}
_ENVIRONMENT = re.compile(rf"(?<=\{{)({'|'.join(_ALIKE)})(?=\*?\}})")
_RELATION = re.compile(r"&\s*+([=<>]|\\[a-z]++)\s*+&")
_DEFINITION = re.compile(
    r"\\(?:re)?newcommand\*?\{?(?P<name>\\[A-Za-z]++)\}?(?:\[(?P<count>\d)\])?(?=\s*+\{)"
    r"|\\DeclareMathOperator\*?\{(?P<operator>\\[A-Za-z]++)\}(?P<words>\{[^{}]*+\})"
)
_STYLE = re.compile(r' style="(?:color:(#\w+);)?([^"]*)"')
_REFERENCE = re.compile(r"<math><mtext>(<a [^<]*</a>)</mtext></math>")
_ERROR = re.compile(r'<\w+ class="math-core-error" title="(?:\d+: )?([^"]*)"')


def formulas_job(formulas: Sequence[tuple[str, bool]]) -> Job:
    """Make the job for a page's formulas, each as its TeX and whether it has its own line."""
    return Job("formulas", tuple((_known(tex, display), display) for tex, display in formulas))


def formulas_html(formulas: Sequence[tuple[str, bool]], outcome: Outcome) -> list[str]:
    drawn: list[str] = outcome.drawn or [""] * len(formulas)
    return [
        _html(tex, display, mathml, outcome.error)
        for (tex, display), mathml in zip(formulas, drawn, strict=True)
    ]


def _known(tex: str, display: bool) -> str:
    tex = _DEFINITION.sub(_as_def, tex)
    if "{eqnarray" in tex:
        tex = _RELATION.sub(r"&\1 ", tex)
    if display and "\\begin" not in tex and "\\\\" in tex:
        # Outside an environment, the library would run the lines together.
        name = "aligned" if "&" in tex else "gathered"
        return f"\\begin{{{name}}}{tex}\\end{{{name}}}"
    return _ENVIRONMENT.sub(lambda name: _ALIKE[name[0]], tex)


def _as_def(found: re.Match[str]) -> str:
    """Rewrite a macro's definition as `\\def`, which alone may take a name that is in use."""
    if found["operator"]:
        return f"\\def{found['operator']}{{\\operatorname{found['words']}}}"
    return f"\\def{found['name']}" + "".join(f"#{n + 1}" for n in range(int(found["count"] or 0)))


def _html(tex: str, display: bool, mathml: str, error: str) -> str:
    if refusal := _ERROR.match(mathml):
        error = unescape(refusal[1])
    if error:
        content = f"<code>{escape(tex)}</code> {undrawn('Formula', error)}"
    elif reference := _REFERENCE.fullmatch(mathml):
        content = reference[1]
    else:
        # A screen reader cannot reach a link inside a formula.
        content = _STYLE.sub(_without_style, re.sub(r"</?a\b[^>]*>", "", mathml))
    opening = '<span class="formula display" tabindex="0">' if display else '<span class="formula">'
    return f"{opening}{content}</span>"


def _without_style(style: re.Match[str]) -> str:
    """Move a style into attributes that figures.css reads, since the CSP allows no `style`."""
    colour, rest = style.groups()
    return f' mathcolor="{colour}"' * bool(colour) + f' data-style="{rest}"' * bool(rest)
