"""Real servers and programs for the tests to drive."""
