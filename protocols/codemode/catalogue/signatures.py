"""How one capability looks from inside a program."""

from functools import cached_property

from fanlight.capabilities.definition.contracts import AnyContract

from .forms import ANY, Form, Member, Object, form_of
from .integers import Place, integer_places
from .prose import first_sentence
from .stubs import stub_of
from .typescript import access, comment, key, type_of


class Signature:
    """Writes one tool's signatures, each when first asked for: there may be thousands of tools."""

    def __init__(self, contract: AnyContract, path: tuple[str, ...]) -> None:
        self.contract = contract
        self.path = path

    @cached_property
    def takes(self) -> Form:
        return form_of(self.contract.input.schema)

    @cached_property
    def gives(self) -> Form:
        return form_of(self.contract.output.schema, output=True)

    @cached_property
    def integers(self) -> Place | None:
        return integer_places([self.takes])

    @property
    def arguments(self) -> tuple[Member, ...]:
        return self.takes.members if isinstance(self.takes, Object) else ()

    @cached_property
    def gist(self) -> str:
        return first_sentence(self.contract.description, 200)

    @cached_property
    def summary(self) -> str:
        return self.described(self.gist)

    @cached_property
    def documentation(self) -> str:
        tags = ", ".join(failure.__name__ for failure in self.contract.raises)
        description = self.described(self.contract.description[:4000])
        return f"{description.rstrip('.')}. Throws {tags}." if tags else description

    @cached_property
    def typescript(self) -> str:
        return self.written("javascript", self.takes, self.gives, self.documentation)

    @cached_property
    def python(self) -> str:
        return self.written("python", self.takes, self.gives, self.documentation)

    def described(self, text: str) -> str:
        """Return a description with notes on whether the tool is deprecated or needs approval."""
        notes = ["Deprecated."] * self.contract.deprecated
        if self.contract.approval is not None:
            notes.append("Needs approval: send `pause: true` with `execute`.")
        return " ".join([f"{text.rstrip('.')}.", *notes] if text and notes else notes or [text])

    def written(self, language: str, takes: Form, gives: Form, about: str) -> str:
        """Write the tool's signature in a language, as the call that a program makes."""
        if language == "python":
            return stub_of(self.path, takes, gives, about)
        return f"{comment(about)}\n{access(self.path)}{_call(takes, gives, comments=True)}"

    def method(self, *, comments: bool) -> str:
        return f"{key(self.path[-1])}{_call(self.takes, self.gives, comments=comments)};"


def _call(takes: Form, gives: Form, *, comments: bool) -> str:
    optional = takes == ANY or (
        isinstance(takes, Object) and not any(member.required for member in takes.members)
    )
    parameter = f"input{'?' if optional else ''}: {type_of(takes, comments=comments)}"
    return f"({parameter}): Promise<{type_of(gives, comments=comments)}>"
