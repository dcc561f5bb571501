"""An index in OpenSearch. Only this package imports its client."""
