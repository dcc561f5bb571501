from typing import Any, Literal

from pydantic import BaseModel

from fanlight.capabilities import capability
from fanlight.discovery.site.forms import fields_of


class Crew(BaseModel):
    name: str
    mates: list["Crew"]


def test_each_kind_of_parameter_gets_a_fitting_control():
    @capability()
    def sail(
        port: str,
        crew: Crew,
        knots: float | None = None,
        tack: Literal["port", "starboard"] | None = None,
        reefed: bool = False,
        cargo: Any = None,
    ) -> None:
        """Set sail."""

    fields = [
        (f.name, f.control, f.required, f.placeholder, list(f.choices)) for f in fields_of(sail)
    ]
    assert fields == [
        ("port", "text", True, "", []),
        ("crew", "json", True, '{"name": "", "mates": [{}]}', []),
        ("knots", "number", False, "", []),
        ("tack", "choice", False, "", ['"port"', '"starboard"']),
        ("reefed", "choice", False, "false", ["true", "false"]),
        ("cargo", "json", False, "", []),
    ]
