"""Files as parsed documents, and documents as pages with routes."""
