"""Turn what a program wrote to a terminal into the text that stayed on the screen."""

import re

_CODE = re.compile(
    r"\x1b\[(?P<count>[0-9]{0,4}+)[0-?]*+[ -/]*+(?P<command>[@-~])"
    # Links, titles and pictures, and then the short codes.
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+\x07?|\x1b[ -/]*+[0-~]"
    r"|[\x00-\x08\x0a-\x1f]|(?P<text>[^\x00-\x08\x0a-\x1f]++)"
)


def screen_text(written: str) -> str:
    """Drop the control codes, and keep only the last state of a line that is written again."""
    lines: list[list[str]] = [[]]
    row, is_at_start = 0, False
    for code in _CODE.finditer(written):
        command = code["command"]
        if code["text"] or (command == "K" and (is_at_start or code["count"] == "2")):
            if is_at_start or command:
                lines[row].clear()
            lines[row] += code["text"] or ""
            is_at_start = False
        elif code[0] == "\b":
            del lines[row][-1:]
        elif code[0] == "\n":
            row, is_at_start = row + 1, True
            lines += [[]] * (row == len(lines))
        elif command in ("A", "F"):
            row, is_at_start = max(0, row - int(code["count"] or 1)), True
        elif code[0] == "\r" or (command == "G" and code["count"] in ("", "0", "1")):
            is_at_start = True
    return "\n".join(map("".join, lines))
