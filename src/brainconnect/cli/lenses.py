"""Commands."""

import click

lens = click.Group("lens")
