"""The OpenAPI description, from the same models that check requests."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import TypeAdapter

from brainconnect import __version__
from brainconnect.core.model.actor import TOKEN_ROLES
from brainconnect.core.model.entry import CONFIDENCE, FEEDBACK, KINDS, TIERS
from brainconnect.core.model.errors import Code
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.profiles import PROFILES
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.operations import wire
from brainconnect.server.probes import Probes, ServerHealth
from brainconnect.server.routes import JsonRoute

Json = dict[str, Any]

_REFUSAL_DESCRIPTIONS = {
    400: "The input is wrong.",
    403: "The token is missing or wrong, or does not allow this.",
    404: "The reference names nothing within the token's reach.",
    409: "The entry is not in the state that this needs, or is quarantined.",
    413: "The body is over 4 MB.",
    429: "Over a limit. Retry-After says how many seconds to wait.",
    503: "The database is not available. Try again.",
}
_HEADERS = {
    wire.SCOPE_HEADER: "The scope for a call that names none, percent-encoded. Default: global.",
    wire.IDEMPOTENCY_HEADER: "Any unique text. Sent again within a day, the write lands once.",
}
_SCOPE = "`global`, or TYPE:ID."
_REF = "An entry: 7, candidate_7 or claim_7."
# These fields are plain text to the schema, since the operations take them in any case.
_FIELD_DESCRIPTIONS: dict[str, tuple[str, Any]] = {
    "scope": (_SCOPE, "repo:acme/api"),
    "scopes": (_SCOPE, ["repo:acme/api"]),
    "proposed_scopes": (_SCOPE, ["repo:acme/api"]),
    "ref": (_REF, "claim_1"),
    "refs": (_REF, ["candidate_4"]),
    **{
        name: (f"One of: {', '.join(words)}.", next(iter(words)))
        for name, words in (
            ("profile", PROFILES),
            ("kind", KINDS),
            ("confidence", CONFIDENCE),
            ("tier", TIERS),
            ("feedback", FEEDBACK),
            ("role", TOKEN_ROLES),
        )
    },
}


# The body of a refusal. These two records exist only to be described.
@record
class Reason:
    code: Code
    message: str
    retryable: bool
    retry_after: int | None = optional(None)
    safety: Safety | None = optional(None)


@record
class Refusal:
    error: Reason


def describe_api(routes: Sequence[JsonRoute]) -> Json:
    """Return the OpenAPI document for these routes and for the probes."""
    contents, schemas = _describe_shapes(routes)
    refusals = {
        str(status): {"description": description} | contents[Refusal]
        for status, description in _REFUSAL_DESCRIPTIONS.items()
    }

    def list_responses(success: Json) -> Json:
        return {"200": {"description": "Done."} | success} | refusals

    paths: dict[str, Json] = {}
    for route in routes:
        operation = {
            "operationId": route.path.strip("/").replace("{id}/", "").replace("/", "_"),
            "description": route.description,
            "tags": [route.tag],
            "parameters": _describe_parameters(route),
            "responses": list_responses(contents[route.reply]),
        }
        if route.method == "POST":
            is_required = any(field.is_required() for field in route.request.model_fields.values())
            operation["requestBody"] = {"required": is_required} | contents[route.request]
        paths[route.path] = {route.method.lower(): operation}

    health = _describe_probe(Probes.health, list_responses(contents[ServerHealth]))
    paths["/health"] = {"get": health | {"security": []}}
    plain_text = {"content": {"text/plain": {"schema": {"type": "string"}}}}
    paths["/metrics"] = {"get": _describe_probe(Probes.metrics, list_responses(plain_text))}
    paths["/wake"] = {"post": _describe_probe(Probes.wake, paths["/v1/wake"]["post"]["responses"])}
    return {
        "openapi": "3.1.0",
        "info": {"title": "BrainConnect", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_shapes(routes: Sequence[JsonRoute]) -> tuple[dict[Any, Json], Json]:
    """Return the `content` object for each request and reply type, and the schemas they name."""
    replies = [route.reply for route in routes]
    requests = [route.request for route in routes]
    # In a fixed order, since the first use of a shape decides how it is described.
    shapes = dict.fromkeys((Refusal, ServerHealth, *replies, *requests))
    references, definitions = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in shapes],
        ref_template="#/components/schemas/{model}",
    )
    schemas = definitions["$defs"]
    for request in requests:
        for name, field in schemas[request.__name__]["properties"].items():
            if name in _FIELD_DESCRIPTIONS:
                description, example = _FIELD_DESCRIPTIONS[name]
                field["description"] = description
                field["examples"] = [example]
    contents = {
        shape: {"content": {"application/json": {"schema": references[shape, "validation"]}}}
        for shape in shapes
    }
    return contents, schemas


def _describe_probe(handler: Callable[..., Any], responses: Json) -> Json:
    return {
        "operationId": handler.__name__,
        "description": handler.__doc__,
        "tags": ["probes"],
        "responses": responses,
    }


def _describe_parameters(route: JsonRoute) -> list[Json]:
    """Describe the headers, the path's id and the query that a route takes."""
    text = {"schema": {"type": "string"}}
    parameters: list[Json] = [
        {"name": name, "in": "header", "description": description} | text
        for name, description in _HEADERS.items()
        if name != wire.IDEMPOTENCY_HEADER or route.operation.effect == "writes"
    ]
    if "{id}" in route.path:
        parameters.append({"name": "id", "in": "path", "required": True} | text)
    if route.method == "GET":
        fields = route.request.model_json_schema()["properties"]
        parameters += [
            {"name": name, "in": "query", "schema": schema} for name, schema in fields.items()
        ]
    return parameters
