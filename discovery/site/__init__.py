"""What people read, and the responder that serves every page and document."""
