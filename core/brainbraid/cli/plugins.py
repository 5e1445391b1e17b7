"""`brainbraid plugins`: what is installed."""

import inspect
import json

import click

from brainbraid.cli.options import plugin_option


@click.group()
def plugins() -> None:
    """List, show, create and check plugins."""


@plugins.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@plugin_option
def list_components(as_json: bool) -> None:
    """Every installed component, and every plugin that failed to load."""
    from brainbraid.registry.catalogue import catalogue

    found = catalogue()
    if as_json:
        click.echo(json.dumps(found, indent=1))
        return
    from rich.console import Console
    from rich.table import Table

    table = Table("kind", "name", "package", "summary", box=None, pad_edge=False)
    for column in table.columns[:3]:
        column.no_wrap = True
    for component in found["components"]:
        table.add_row(*(component[key] for key in ("kind", "name", "package", "summary")))
    Console(markup=False, highlight=False, emoji=False).print(table)
    for broken in found["broken"]:
        click.echo("Broken: the plugin '{plugin}' of {package} failed to load. {error}".format(**broken))
    for clash in found["clashes"]:
        click.echo(f"Error: {clash}")


@plugins.command()
@click.argument("component", metavar="KIND/NAME")
@plugin_option
def show(component: str) -> None:
    """A component's description, options and citation."""
    from brainbraid.registry.catalogue import options_of
    from brainbraid.registry.registry import installed

    kind, slash, name = component.partition("/")
    if not slash:
        raise click.BadParameter("write the kind and the name, as in kernel/rbf.", param_hint="KIND/NAME")
    entry = installed().entry(kind, name)
    click.echo(f"{component}, from {entry.package} {entry.version}\n")
    click.echo(inspect.cleandoc(entry.component.__doc__ or ""))
    for option in options_of(entry.component):
        click.echo(f"\n{option.name}: {option.accepts} ({option.default})")
        click.echo(click.wrap_text(option.description, 100, "    ", "    "))
    if entry.component.citation:
        click.echo(f"\nCite: {entry.component.citation}")
