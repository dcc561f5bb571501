"""PDF: the text of each page, with its headings, lists and code."""
