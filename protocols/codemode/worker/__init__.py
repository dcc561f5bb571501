"""What runs inside a worker process. The gateway imports none of it."""
