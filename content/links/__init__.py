"""How pages refer to each other: names, links, versions and mentions."""
