"""The names of the docs' capabilities that other features call or point to."""

from fanlight.capabilities.definition.contracts import AnyContract

ADD_SOURCE = "addSource"
ASK = "ask"
BACKLINKS = "backlinks"
FEEDBACK = "feedback"
GET_PROMPT = "getPrompt"
GREP = "grep"
INSIGHTS = "insights"
LIST_PAGES = "listPages"
LIST_PROMPTS = "listPrompts"
LIST_SOURCES = "listSources"
MENTIONS = "mentions"
NEIGHBORS = "neighbors"
PATH = "path"
READ = "read"
REMOVE_SOURCE = "removeSource"
SEARCH = "search"


def takes_questions(contract: AnyContract) -> bool:
    """Return whether a contract is an `ask` that needs only a `question`."""
    schema = contract.input.schema
    required = set(schema.get("required", ()))
    return contract.name == ASK and "question" in schema["properties"] and required <= {"question"}
