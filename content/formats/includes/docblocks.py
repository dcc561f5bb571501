"""Fill in a link such as `[summary](docblock://api.ts?token=retry)` from a TSDoc comment."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from ..markdown.structure import read_structure
from ..markdown.syntax import Edit, covers
from ..markdown.writing import blocks, bullets, code, indented
from ..marks import Locate
from ..reading import Reading

_LINK = re.compile(
    r"\[(?P<parts>[\w, ]++)\]\(docblock://(?P<file>[^\s?()]++)\?token=(?P<token>[\w.$]++)"
    r"(?:&overload=(?P<overload>\d{1,3}))?\)"
)
_COMMENT = re.compile(r"/\*\*((?:[^*]|\*(?!/))*+)(?:\*/|\Z)")
_DECLARED = re.compile(
    r"\s*+(?:(?:export|declare|default|async|readonly|const|let|function|class|interface|type) +)*"
    r"(?P<name>[\w$]*)"
)
_TOP_LEVEL = re.compile(
    r"^(?:export +)?(?:declare +|async +)?(?:const|function|class|interface|type) +([\w$]+)",
    re.MULTILINE,
)
_STAR = re.compile(r"^[ \t]*\* ?", re.MULTILINE)
_TAG_OR_FENCE = re.compile(r"^[ \t]*```(?s:.*?)(?:```|\Z)|^[ \t]*@(\w+) ?", re.MULTILINE)
_INLINE_LINK = re.compile(r"\{@link(?:code)? ([^\s|{}]++)[ |]*+([^{}]*+)\}")
_TAGS = {"examples": "example", "params": "param"}


def docblock_edits(text: str, locate: Locate, reading: Reading) -> Iterator[Edit]:
    shown_as_code = read_structure(text, mdx=True).code
    for link in _LINK.finditer(text):
        if covers(shown_as_code, link.start()):
            continue
        comments = _comments(link["file"], reading).get(link["token"], [])
        if comments := comments[int(link["overload"] or 0) :]:
            parts = blocks(_part(comments[0], name.strip()) for name in link["parts"].split(","))
            if reading.reserve(len(parts)):
                margin = link.start() - text.rfind("\n", 0, link.start()) - 1
                yield *link.span(), indented(parts, " " * margin * (margin <= 8))
                continue
        reading.omit_api(locate(link.start()), link["token"])


def _comments(file: str, reading: Reading) -> dict[str, list[str]]:
    paths = (posixpath.join(folder, file) for folder in reading.files.find(file.partition("/")[0]))
    found = (reading.files.parse(posixpath.normpath(path), _by_token) for path in paths)
    merged: dict[str, list[str]] = {}
    for comments in filter(None, found):
        merged = comments | merged
    return merged


def _by_token(path: str, source: str) -> dict[str, list[str]]:
    """Return a source file's doc comments, by the declaration or member that each precedes."""
    found: dict[str, list[str]] = {}
    owners = _TOP_LEVEL.finditer(source)
    owner, following = "", next(owners, None)
    for comment in _COMMENT.finditer(source):
        while following and following.start() < comment.start():
            owner, following = following[1], next(owners, None)
        declared = _DECLARED.match(source, comment.end())
        name = declared["name"] if declared else ""
        is_top = source[comment.start() - 1 : comment.start()] in ("", "\n")
        token = name if is_top else f"{owner}.{name}" if name else owner
        found.setdefault(token, []).append(_STAR.sub("", comment[1]))
    return found


def _part(comment: str, name: str) -> str:
    comment = _INLINE_LINK.sub(lambda link: link[2] or code(link[1]), comment)
    tags = [("summary", 0, 0)]
    tags += [(tag[1], *tag.span()) for tag in _TAG_OR_FENCE.finditer(comment) if tag[1]]
    texts = [
        comment[start:end].strip()
        for (tag, _, start), (_, end, _) in pairwise([*tags, ("", len(comment), 0)])
        if tag == _TAGS.get(name, name)
    ]
    if name == "params":
        return bullets(f"{code(text.partition(' ')[0])} {text.partition(' ')[2]}" for text in texts)
    return blocks(texts)
