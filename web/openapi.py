"""Prints the routes' description, from which the page's types are made."""

import json

from brainconnect.server import routes, spec

print(json.dumps(spec.describe(list(routes.v1_routes()))))
