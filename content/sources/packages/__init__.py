"""Python and npm packages as sources: those that a project has installed, or a registry's."""
