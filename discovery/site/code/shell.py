"""Enough of the shell's grammar to see where a command ends."""

import re

_TOKEN = re.compile(
    r"""(?P<skip>\\.|'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|\$\{[^{}\n]*+\}|<<<|(?<!\S)#[^\n]*+)"""
    r"""|<<-?[ \t]*+["'\\]?(?P<document>[A-Za-z_]\w*+)["']?"""
    r"""|(?P<unclosed>["'`])"""
    r"""|(?P<operator>&&|\|\||[|;&\n])"""
    r"""|(?P<word>[()]|[^\s"'`\\|;&()<]++)""",
    re.DOTALL,
)
_CLOSERS = {
    **dict.fromkeys(("for", "while", "until", "select"), "done"),
    "if": "fi",
    "case": "esac",
    "{": "}",
    "(": ")",
}
_BEFORE_COMMAND = {"do", "then", "else", "elif", "if", "while", "until", "!", "time", "{", "(", ")"}


def command_lines(script: str) -> int | None:
    """Count the lines that a shell would read before it ran something. None means it waits."""
    awaited: list[str] = []
    documents: list[str] = []
    position, at_command, goes_on = 0, True, False
    while (token := _TOKEN.search(script, position)) and not token["unclosed"]:
        position, text = token.end(), token[0]
        if text == "\n":
            for name in documents:
                ending = re.compile(rf"^[ \t]*{name}[ \t]*\n", re.MULTILINE)
                if not (end := ending.search(script, position)):
                    return None
                position = end.end()
            documents.clear()
            if not awaited and not goes_on:
                return script.count("\n", 0, position)
        elif not text.startswith(("#", "\\\n")):
            goes_on = text in ("|", "&&", "||")
        if token["document"]:
            documents.append(token["document"])
        is_grammar = bool(token["word"]) and (at_command or text in ("(", ")"))
        if is_grammar and awaited and text == awaited[-1]:
            awaited.pop()
        elif is_grammar and text in _CLOSERS:
            awaited.append(_CLOSERS[text])
        if text != "\\\n":
            at_command = bool(token["operator"]) or (is_grammar and text in _BEFORE_COMMAND)
    return None
