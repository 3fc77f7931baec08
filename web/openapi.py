"""Prints the routes' description, from which the page's types are made."""

import json

from brainconnect.server import openapi, routes

print(json.dumps(openapi.describe_api(list(routes.build_v1_routes()))))
