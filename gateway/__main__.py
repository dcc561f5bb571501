"""`python -m fanlight.gateway` is the `fanlight` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
