"""API reference from TypeScript declarations, which are parsed and never run."""
