"""Keeps the tools' schemas short: a model reads them all in every conversation."""

import inspect
from typing import Annotated, Any

from pydantic import Field


def lean(parameter: inspect.Parameter) -> inspect.Parameter:
    """Describe an argument by its first type alone. It still accepts all that it did."""
    annotation = Annotated[parameter.annotation, Field(json_schema_extra=_trim)]  # type: ignore[name-defined]
    return parameter.replace(annotation=annotation)


def _trim(schema: dict[str, Any]) -> None:
    schema.pop("title", None)
    schema.update(schema.pop("anyOf", [{}])[0])
    # An argument that is not required is empty or off unless the schema says otherwise.
    if not schema.get("default"):
        schema.pop("default", None)
