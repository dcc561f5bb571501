"""Code mode: run a caller's program, which calls other capabilities, in a sandbox.

Workers import this package, so it imports nothing.
"""
