"""The call path, and what it needs: callers, the registry, approvals, threads and events."""
