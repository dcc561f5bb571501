"""Fill in the Liquid of a Jekyll page, as far as its site's files say what it gives."""
