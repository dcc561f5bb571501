"""Find a page's figures in its HTML, draw them together, and put each in its place."""

import re
from html import escape, unescape

from .diagrams import diagram_html, diagram_job
from .drawing import Job, draw
from .formulas import formulas_html, formulas_job

_FORMULA = re.compile(r'<span class="formula( display)?">([^<]*+)</span>')
_DIAGRAM = re.compile(r'<pre class="mermaid">([^<]*+)</pre>')


def placeholder(info: str, code: str) -> str | None:
    """Return the HTML that stands for a diagram or a formula, or None for other code."""
    match info.partition(";")[0].lower():
        case "mermaid":
            return f'<pre class="mermaid">{escape(code)}</pre>'
        case "math":
            return f'<p><span class="formula display">{escape(code.strip())}</span></p>\n'
    return None


def with_figures(html: str) -> str:
    formulas = [(unescape(tex), bool(display)) for display, tex in _FORMULA.findall(html)]
    diagrams = {source: diagram_job(source) for source in map(unescape, _DIAGRAM.findall(html))}
    jobs = [formulas_job(formulas)] if formulas else []
    outcomes = draw(jobs + [job for job in diagrams.values() if isinstance(job, Job)])

    def diagram(match: re.Match[str]) -> str:
        job = diagrams[source := unescape(match[1])]
        return diagram_html(source, outcomes[job] if isinstance(job, Job) else job)

    drawn = iter(formulas_html(formulas, outcomes[jobs[0]]) if formulas else ())
    return _DIAGRAM.sub(diagram, _FORMULA.sub(lambda _: next(drawn), html))
