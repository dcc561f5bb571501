"""What agents read: `llms.txt`, its indexes, and pages as Markdown."""
