"""Commands."""

import click

rule = click.Group("rule")
verify = click.Group("verify")
pr_verify = click.Group("pr-verify")
