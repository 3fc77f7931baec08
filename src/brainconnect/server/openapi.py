"""The OpenAPI description, from the same models that check requests."""

from collections.abc import Sequence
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
    # In a fixed order, since the first use of a shape decides how it is described.
    replies, requests = (r.reply for r in routes), (r.request for r in routes)
    shapes = dict.fromkeys((Refusal, ServerHealth, *replies, *requests))
    found, definitions = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in shapes],
        ref_template="#/components/schemas/{model}",
    )

    for route in routes:
        for name, field in definitions["$defs"][route.request.__name__]["properties"].items():
            if name in _FIELD_DESCRIPTIONS:
                field["description"], *field["examples"] = _FIELD_DESCRIPTIONS[name]

    def content(shape: Any) -> Json:
        return {"content": {"application/json": {"schema": found[shape, "validation"]}}}

    def responses(success: Json) -> Json:
        refused = {
            str(n): {"description": why} | content(Refusal)
            for n, why in _REFUSAL_DESCRIPTIONS.items()
        }
        return {"200": {"description": "Done."} | success} | refused

    paths: dict[str, Json] = {}
    for route in routes:
        described = {
            "operationId": route.path.strip("/").replace("{id}/", "").replace("/", "_"),
            "description": route.description,
            "tags": ["v1" if route.path.startswith("/v1/") else "brainconnect-ai"],
            "parameters": _describe_parameters(route),
            "responses": responses(content(route.reply)),
        }
        if route.method == "POST":
            is_needed = any(field.is_required() for field in route.request.model_fields.values())
            described["requestBody"] = {"required": is_needed} | content(route.request)
        paths[route.path] = {route.method.lower(): described}
    text = {"content": {"text/plain": {"schema": {"type": "string"}}}}
    for probe, success, extra in (
        (Probes.health, content(ServerHealth), {"security": []}),
        (Probes.metrics, text, {}),
    ):
        about = {"operationId": probe.__name__, "description": probe.__doc__, "tags": ["probes"]}
        paths[f"/{probe.__name__}"] = {"get": about | {"responses": responses(success)} | extra}
    woken = paths["/v1/wake"]["post"]
    paths["/wake"] = {
        "post": {"operationId": "wake", "description": Probes.wake.__doc__, "tags": ["probes"]}
        | {"responses": woken["responses"]}
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "BrainConnect", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_parameters(route: JsonRoute) -> list[Json]:
    text = {"schema": {"type": "string"}}
    parameters: list[Json] = [
        {"name": name, "in": "header", "description": what} | text
        for name, what in _HEADERS.items()
        if name != wire.IDEMPOTENCY_HEADER or route.operation.effect == "writes"
    ]
    if "{id}" in route.path:
        parameters.append({"name": "id", "in": "path", "required": True} | text)
    if route.method == "GET":
        fields = route.request.model_json_schema()["properties"]
        parameters += [{"name": name, "in": "query", "schema": one} for name, one in fields.items()]
    return parameters
