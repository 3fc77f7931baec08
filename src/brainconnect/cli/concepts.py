"""Commands."""

import click

concept = click.Group("concept")
edge = click.Group("edge")
