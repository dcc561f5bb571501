"""The Model Context Protocol, over Streamable HTTP and stdio.

The official SDK validates, routes and shapes every message. The two transports are ours: they
hold no session, and run a call in the request's own task, so that a disconnect reaches it.
"""
