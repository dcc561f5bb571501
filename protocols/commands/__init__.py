"""The command line: one generated command for each capability, local or remote."""
