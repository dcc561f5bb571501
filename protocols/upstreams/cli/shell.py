"""A CLI tool's steps as one shell script, in which an argument is only ever a variable's value."""

import re
from collections.abc import Sequence

from ..config.templates import Step

_PLACEHOLDER = re.compile(r"UTCP_ARG_(\w+?)_UTCP_END", re.ASCII)
_TOKEN = re.compile(
    rf"""{_PLACEHOLDER.pattern}|<<<|\$\("""
    r"""|<<-?[ \t]*(?P<quote>['"\\]?)(?P<end>[A-Za-z_]\w*)['"]?|.""",
    re.ASCII | re.DOTALL,
)

# Places where a shell reads a value as code after all. They are found generously.
_SHELL = r"(?<![\w.-])(?:ba|da|z|k|a|fi)?sh\b(?![./-])"
_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"])*"""
_INNER_SCRIPT = re.compile(rf"{_SHELL}[^;|&'\"\n]*?\s-\w*c\s+(?:--\s+)?({_WORD})", re.DOTALL)
_ARITHMETIC = r"\(\(|\$\[|\[\[[^\]]*\s-(?:eq|ne|lt|le|gt|ge|v)\s|\$\{\w+(?:\[|:[^-=+?])|\w\[[^]]*]="
_COMMAND = r"(?:^|[;&|({`]|\b(?:then|do|else|exec|sudo|env|command|timeout \S+)\s)\s*"
_EVALUATES = re.compile(
    rf"{_ARITHMETIC}|{_COMMAND}(?:\S*/)?(?:eval|let|ssh|su|watch|trap|declare|typeset)\s"
    rf"|\|\s*(?:sudo\s+)?\S*{_SHELL}\s*(?:-s\b|$|[;&|)])|{_SHELL}\s*(?:-s\s*)?<",
    re.MULTILINE,
)
INERT = re.compile(r"[\w.,:/@%+=-]*")


def variable_of(argument: str) -> str:
    return f"UTCP_VALUE_{argument}"


def arguments_of(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(name for s in steps for name in _PLACEHOLDER.findall(s.command)))


def parses_twice(steps: Sequence[Step]) -> bool:
    """Return whether a value may be read as code: by `eval`, `sh -c`, `ssh` or arithmetic."""
    for step in steps:
        if _EVALUATES.search(step.command):
            return True
        for inner in _INNER_SCRIPT.findall(step.command):
            # `sh -c 'echo "$1"' - VALUE` is the safe form: the inner shell expands it.
            if _PLACEHOLDER.search(inner) or re.search(r"[$`]|\{\}", re.sub("^'.*'$", "", inner)):
                return True
    return False


def script_of(steps: Sequence[Step]) -> str:
    """Write a shell script that stops at the first failed step, and prints the wanted ones."""
    lines = []
    for index, step in enumerate(steps):
        command, output = _with_variables(step.command), f"CMD_{index}_OUTPUT"
        is_last = index == len(steps) - 1
        wanted = is_last if step.append_to_final_output is None else step.append_to_final_output
        is_read = any(output in later.command for later in steps[index + 1 :])
        if is_read or (wanted and not is_last):
            lines.append(f"{output}=$(\n{command}\n) || exit")
            if wanted:
                lines.append(f"printf '%s\\n' \"${output}\"")
        else:
            # Not in a subshell, so that `cd` and `export` last.
            lines.append(f"{{\n{command}\n}} {'' if wanted else '>/dev/null'} || exit")
    return "\n".join(lines)


def _with_variables(command: str) -> str:
    """Replace each placeholder. A mistake here can garble a value, but never run one."""
    written: list[str] = []
    inside = [""]  # The quotes and parentheses that are open, innermost last.
    document = None  # A here-document that starts on the next line.
    position = 0
    while token := _TOKEN.match(command, position):
        text, state, position = token[0], inside[-1], token.end()
        is_code = state not in ("'", '"')
        if token[1]:
            text = f"'{_reference(token)}'" if state == "'" else _reference(token)
        elif state == "'":
            if "'" in text:
                text, position = text[: text.index("'") + 1], token.start() + text.index("'") + 1
                inside.pop()
        elif text == "\\" and not _PLACEHOLDER.match(command, position):
            text, position = command[token.start() : position + 1], position + 1
        elif text == "$(" or (text in ("(", "'", '"') and is_code):
            inside.append(text[-1])
        elif (text, state) in ((")", "("), ('"', '"')):
            inside.pop()
        elif text == "#" and is_code and not command[: token.start()][-1:].strip():
            position = (command + "\n").index("\n", position)
            text = ""
        elif token["end"] and is_code:
            document, text = token, text.replace(token["quote"], "") if token["quote"] else text
        elif text == "\n" and document:
            body, position = _document(command, position, document)
            text, document = text + body, None
        written.append(text)
    return "".join(written)


def _document(command: str, start: int, opening: re.Match[str]) -> tuple[str, int]:
    """Return a here-document's body and its end, unquoted so that it expands our variables."""
    closing = re.compile(rf"^\t*{opening['end']}$", re.MULTILINE).search(command, start)
    end = closing.end() if closing else len(command)
    body = command[start:end]
    if opening["quote"]:
        body = re.sub(r"[\\$`]", r"\\\g<0>", body)
    return _PLACEHOLDER.sub(lambda found: f"${{{variable_of(found[1])}}}", body), end


def _reference(placeholder: re.Match[str]) -> str:
    """Return a variable's reference that stays one word, whether or not it is in quotes."""
    variable = variable_of(placeholder[1])
    return f'${{{variable}+"${variable}"}}'
