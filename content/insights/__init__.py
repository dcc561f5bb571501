"""What callers asked and how they voted, and the reports of it for the docs' authors."""
