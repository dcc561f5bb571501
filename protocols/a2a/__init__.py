"""A2A 1.0 and 0.3, over JSON-RPC and HTTP+JSON.

The SDK's schemas check every request. Its server classes are not used: they carry data as
protobuf `Struct`, which turns each integer into a float, and keep running tasks in one process.
"""
