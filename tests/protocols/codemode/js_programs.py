"""Random JavaScript, rich in whatever makes a slash, a brace or a line break ambiguous.

In a form, E is an expression, S a statement, R a regular expression, N a fresh name, `¶` the end
of a statement, and a space is any gap.
"""

import itertools
import re

PRELUDE = "var n = 3, of = 2, as = 5, type = 4, é = 6, o = { return: 8, if: (x) => x, in: 2 };\n"
PATTERNS = ["/[(]/", "/[/{]/g", "/'/", '/"/', "/`/", "/=\\//", "/[}]/", "/[;)]/", "/\\[/"]
ATOMS = [
    *("n", "of", "as", "type", "é", "2", "1.", ".5", "1e+1", "o.return", "o?.in", "n++", "--n"),
    *("'(/'", '"}`"', "'\\''", "`)'`", "`\nreturn·1\n`", "'//'", "R.test(n)", "R.source"),
]
EXPRESSIONS = [
    *("E / E", "E / E / E", "E + E", "E - E", "E ? E : E", "(E)", "[E][0]", "(E, E)", "!E"),
    *("typeof E", "void E", "E in o", "o.if(E) / E", "`${ E }(${ E }`", "(n /= E)", "E ?? E"),
    *("1 * { a: E } / E", "1 * function () { S } / E", "1 * class { a() { S } } / E"),
    *("(() => { S })()", "((a) => E)()", "[...[E]].length", "(E ? { a: E } / E : { b: E } / E)"),
]
SIMPLE = ["E¶", "R.test(n)¶", "n += E¶", "n++¶", "let N¶", "const N = E¶", "let N = E, N¶", ";"]
STATEMENTS = [
    *("if (E) S", "if (E) S else S", "{ S S }", "for (const N of [E]) S", "while (0) S"),
    *("do S while (0)¶", "do S while (0) ", "N: S", "N: { S }", "for (;;) { S break¶}"),
    *("try { S } catch { S }", "try { S } catch (e) { S } finally { S }", "if (E) n = { a: E }¶"),
    *("switch (E) { case E : S default: S }", "class N { a = E; b() { S } }", "with (o) S"),
    *("function N() { S }", "async·function N() { return¶S }", "const N = () => { S }¶"),
    *("function* N() { yield·R }", "const N = function () { S }¶", "const { N } = { a: E }¶"),
]
GAPS = [" "] * 12 + ["\n", "\n", " /* ({' */ ", " // `(/\n", "\r", " /*\n*/ ", " // (\u2028"]
ENDS = [";", "; ", "\n", "\n", ";\n"]


def random_program(random):
    """Not all are valid. Each ends with an expression statement that starts with `n`."""
    names = (f"v{number}" for number in itertools.count())

    def fill(form, depth):
        def part(found):
            match found[0]:
                case "E":
                    return fill(random.choice(ATOMS + EXPRESSIONS * (depth > 0)), depth - 1)
                case "S":
                    return fill(random.choice(SIMPLE + STATEMENTS * (depth > 0)), depth - 1)
                case "N":
                    return next(names)
            return random.choice({"R": PATTERNS, "¶": ENDS, " ": GAPS, "·": " "}[found[0]])

        return re.sub("[ESRN¶ ·]", part, form)

    return PRELUDE + fill("S S S\n" + random.choice(["n + (E)", "n, (E)", "n++ + (E)"]), 2)
