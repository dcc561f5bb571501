"""Give each code block one form, whatever highlighter dressed it."""

import html
import re

from selectolax.lexbor import LexborNode

from .nodes import ancestors, attribute, classes, element, words

_BLOCKS = "pre, div.mermaid, div.fragment:has(> div.line)"
_NOT_CODE = """.ln, .gutter, .rouge-gutter, .line-number, .linenumber, .line-numbers-rows,
    .hljs-ln-numbers, .ttc"""
_LINES = ":is(div, tr, .line, .code-line, [data-line])"
_LINE_END = "\ufdd0"
_NUMBERS = re.compile(r"[\d\s]*")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight)-(?!default|none)([\w+#-]+)")


def plain_code(content: LexborNode) -> None:
    # One way to number lines is a table with the numbers in one cell and the code in the other.
    for table in reversed(content.css("table:has(pre)")):
        cells = table.css("td, th:not([colspan])")
        if len(cells) == 2 and _NUMBERS.fullmatch(cells[0].text()):
            block = cells[1].css_first("pre")
            if block and words(block) == words(cells[1]):
                for title in table.css("th"):
                    table.insert_before(element(f"<p>{html.escape(words(title))}</p>"))
                table.replace_with(block)
    for block in reversed(content.css(_BLOCKS)):
        marked = f' class="language-{language}"' if (language := _language(block)) else ""
        block.replace_with(element(f"<pre><code{marked}>{html.escape(_text(block))}</code></pre>"))


def _text(block: LexborNode) -> str:
    numbers = [n for n in block.css("span[style*=user-select]") if _NUMBERS.fullmatch(n.text())]
    for node in reversed(numbers):
        node.decompose()
    for node in reversed(_within(block, _NOT_CODE)):
        node.decompose()
    for gap in block.css("br"):
        gap.replace_with("\n")
    # A line that is an element of its own may have a line break in it, after it, or none.
    for line in _within(block, f"{_LINES}:not(:has({_LINES}))"):
        line.insert_child(_LINE_END)
    return re.sub(f"\n?{_LINE_END}\n?", "\n", block.text()).replace("\xa0", " ")


def _within(block: LexborNode, selector: str) -> list[LexborNode]:
    return [node for node in block.css(selector) if node.mem_id != block.mem_id]


def _language(block: LexborNode) -> str:
    if "mermaid" in classes(block).split():
        return "mermaid"
    for node in filter(None, (block.css_first("code"), block, *ancestors(block, 2))):
        given = attribute(node, "data-language") or attribute(node, "data-lang")
        if found := _LANGUAGE.search(f"{classes(node)} language-{given}"):
            return found[1]
    return ""
