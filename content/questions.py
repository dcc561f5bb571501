"""Which capability answers a question that comes as plain text."""

from fanlight.capabilities.contracts import AnyContract

ASK = "ask"


def takes_questions(contract: AnyContract) -> bool:
    """Whether this is the built-in `ask`, or the operator's own that needs only a `question`."""
    schema = contract.input.schema
    required = set(schema.get("required", ()))
    return contract.name == ASK and "question" in schema["properties"] and required <= {"question"}
