"""Swagger 2's parameters and bodies, in the words of OpenAPI 3."""

from fanlight.capabilities.schemas import Schema

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_DELIMITED = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


def upgraded(parameter: Schema) -> Schema:
    """Rewrite a Swagger parameter as OpenAPI 3 has it, with a schema and a style."""
    if "schema" in parameter or "content" in parameter:
        return parameter
    usual = "simple" if parameter["in"] in ("path", "header") else "form"
    kind = parameter.get("collectionFormat", "csv")
    style = {"style": _DELIMITED.get(kind, usual), "explode": kind == "multi"}
    return style | parameter | {"schema": parameter}


def request_body(parameters: list[Schema], consumes: list[str]) -> Schema:
    """Return the request body that Swagger's parameters describe, if any."""
    for parameter in parameters:
        if parameter["in"] == "body":
            content = {kind: {"schema": parameter["schema"]} for kind in consumes or [JSON]}
            return parameter | {"content": content}
    if not (fields := {str(p["name"]): p for p in parameters if p["in"] == "formData"}):
        return {}
    required = [name for name, field in fields.items() if field.get("required")]
    properties = {name: field["schema"] for name, field in fields.items()}
    form = {
        "schema": {"type": "object", "properties": properties, "required": required},
        "encoding": {name: f for name, f in fields.items() if f.get("type") == "array"},
    }
    kinds = [kind for kind in consumes if kind.lower().startswith((FORM, MULTIPART))]
    if any(field.get("type") == "file" for field in fields.values()):
        kinds = [MULTIPART]
    return {"required": bool(required), "content": dict.fromkeys(kinds or [FORM], form)}
