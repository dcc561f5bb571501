"""Reach a model at an OpenAI-compatible address, and say in safe words why that failed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

_LONGEST_PAUSE_SECONDS = 60


@dataclass(eq=False)
class EndpointError(Exception):
    """A request failed."""

    summary: str
    """A sentence that anyone may read: it names no address and quotes no reply."""
    detail: str = ""
    """For the log."""
    was_refused: bool = False
    """Whether the model cannot have worked on it."""
    pause: float = 0
    """The seconds for which the server has asked to be left alone."""

    def __str__(self) -> str:
        return f"{self.summary} {self.detail}".strip()


def client_options(url: str, key: SecretStr | None, seconds: float) -> dict[str, Any]:
    """Return the arguments of a client that sends no key or account of the `OPENAI_*` variables."""
    import openai

    return {
        "base_url": url,
        "api_key": key.get_secret_value() if key else "none",  # The library needs one.
        "default_headers": dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit),
        "timeout": seconds,
        "max_retries": 0,
    }


@contextmanager
def reaching(subject: str, key: SecretStr | None) -> Iterator[None]:
    """Raise `EndpointError` for whatever goes wrong with a request or its reply."""
    import httpx2
    import openai

    def failure(error: Exception, what: str, **facts: Any) -> EndpointError:
        detail = " ".join(str(getattr(error, "body", None) or error.__cause__ or error).split())
        detail = detail.replace(key.get_secret_value(), "***") if key else detail
        return EndpointError(f"{subject} {what}.", detail[:300], **facts)

    try:
        yield
    except openai.APIStatusError as error:
        asked = error.response.headers.get("retry-after", "")
        pause = min(float(asked), _LONGEST_PAUSE_SECONDS) if asked.isdecimal() else 0
        what = f"answered with status {error.status_code}"
        raise failure(error, what, was_refused=True, pause=pause) from None
    except (openai.APITimeoutError, httpx2.TimeoutException) as error:
        raise failure(error, "took too long") from None
    except (openai.APIError, httpx2.HTTPError) as error:
        if isinstance(error.__cause__, httpx2.ConnectError):
            raise failure(error, "cannot be reached", was_refused=True) from None
        raise failure(error, "broke off its reply") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The library does not validate what it reads.
        raise failure(error, "gave a reply that cannot be read") from None
