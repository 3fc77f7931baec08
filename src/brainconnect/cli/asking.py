"""Commands."""

import click

ask = click.Group("ask")
context = click.Group("context")
graph = click.Group("graph")
