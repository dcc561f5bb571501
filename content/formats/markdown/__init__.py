"""Read one Markdown file, in any dialect. Nothing here knows about other pages."""
