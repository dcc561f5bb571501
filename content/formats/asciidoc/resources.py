"""Find the file that an include, an image or a reference means: by its path, or by Antora's id."""

import posixpath
import re
from typing import NamedTuple, Self

from ..configs import ANTORA, dig, merged, read_config
from ..reading import Reading

IN_MODULE = re.compile(r"modules/(?P<module>[^/]++)/(?P<family>[^/]++)/(?P<name>.*)")
_PLAYBOOKS = ("antora-playbook.yml", "playbook.yml", "site.yml")
_ID = re.compile(
    r"(?:(?P<version>[^@:$/]++)@)?(?:(?:(?P<component>[^@:$/]++):)?(?P<module>[^@:$/]*+):)?"
    r"(?:(?P<family>[a-z]++)\$)?(?P<name>.+)"
)


class Component(NamedTuple):
    """What an `antora.yml` describes."""

    root: str
    name: str
    version: str
    attributes: dict[str, str | None]

    @classmethod
    def parse(cls, path: str, text: str) -> Self:
        settings = read_config(path, text)
        name, title, version = (str(dig(settings, k) or "") for k in ("name", "title", "version"))
        version = "" if version in ("~", "null", "true") else version
        attributes: dict[str, str | None] = {
            **dict.fromkeys(("env-site", "site-gen-antora"), ""),
            "env": "site",
            "site-gen": "antora",
            "page-component-name": name,
            "page-component-title": title or name,
            "page-component-version": version,
            "page-version": version,
            "page-component-display-version": version,
            **{f"{family}sdir": f"{family}$" for family in ("partial", "example", "attachment")},
        }
        return cls(posixpath.dirname(path), name, version, attributes | _attributes(settings))

    def locate(self, target: str, file: str, family: str) -> str | None:
        """Return the path that an id means in a file, or None if it is another component's."""
        found = _ID.fullmatch(target)
        if not found or found["component"] not in (None, self.name):
            return None
        if found["version"] not in (None, self.version):
            return None
        own = file.removeprefix(f"{self.root}/").split("/")
        module = found["module"] or ("ROOT" if found["component"] or len(own) < 3 else own[1])
        if found["name"].startswith("./"):
            own = [*own[:2], f"{found['family'] or family}s", *own[3:-1]]
        else:
            own = ["modules", module, f"{found['family'] or family}s"]
        return posixpath.normpath(posixpath.join(self.root, *own, found["name"].lstrip("/")))


def component_of(reading: Reading) -> Component | None:
    """Return a page's component, with the attributes of a playbook that lies near it."""
    if reading.generator != "antora" or not (
        own := reading.nearest_config(ANTORA, Component.parse)
    ):
        return None
    site = _attributes(reading.nearest_config(_PLAYBOOKS, read_config))
    fixed = {name: value for name, value in site.items() if not (value or "").endswith("@")}
    return own._replace(attributes=site | own.attributes | fixed)


def _attributes(settings: object) -> dict[str, str | None]:
    """`~` unsets one for good. `false` lets a page set it."""
    given = merged(dig(settings, "asciidoc", "attributes"))
    return {k: None if v in ("~", "null") else str(v) for k, v in given.items() if v != "false"}


def page_label(target: str) -> str:
    """Return the label by which another component finds the page that an id names."""
    found = _ID.fullmatch(target)
    return f"{found['component']}:{found['module'] or 'ROOT'}:{found['name']}" if found else target


def beside(file: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), target))
