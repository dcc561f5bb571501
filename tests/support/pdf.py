"""Write small PDF files."""

_FONTS = {"text": "Helvetica", "code": "Courier"}


def pdf(*pages, bookmarks=(), trailer=""):
    """Each page is a list of `(y, size, text)`, with `"code"` and an `x` after it if need be.

    A page that is text is its content stream. A bookmark is a title and a page's index.
    """
    fonts = "".join(f"/{k}<</Type/Font/Subtype/Type1/BaseFont/{v}>>" for k, v in _FONTS.items())
    first = 4 + 2 * len(pages)
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</First {first} 0 R>>" if bookmarks else "<<>>",
    ]
    for n, page in enumerate(pages):
        stream = page if isinstance(page, str) else "\n".join(_line(*line) for line in page)
        objects += (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {5 + 2 * n} 0 R"
            f"/Resources<</Font<<{fonts}>>>>>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        )
    for n, (title, page) in enumerate(bookmarks, 1):
        following = f"/Next {first + n} 0 R" * (n < len(bookmarks))
        objects.append(f"<</Title({title})/Dest[{4 + 2 * page} 0 R/Fit]{following}>>")
    parts, offsets, size = ["%PDF-1.4\n"], [], 9
    for number, body in enumerate(objects, 1):
        offsets.append(f"{size:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{body}\nendobj\n")
        size += len(parts[-1])
    count = len(objects) + 1
    parts += f"xref\n0 {count}\n0000000000 65535 f \n", *offsets
    parts.append(f"trailer\n<</Size {count}/Root 1 0 R{trailer}>>\nstartxref\n{size}\n%%EOF\n")
    return "".join(parts).encode("ascii")


def _line(y, size, text, font="text", x=50):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET"
