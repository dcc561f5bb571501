"""What crawlers and people read: cards, the agent guide, and pages as Markdown and HTML."""
