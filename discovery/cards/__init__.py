"""The catalogues of every card, and what crawlers read."""
