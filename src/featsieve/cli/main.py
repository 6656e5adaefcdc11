"""The `featsieve` command. Commands import the library only when they run, so help is quick."""

import atexit
import gc
import sys
from importlib import import_module

import click

from featsieve.errors import InputError

# Each command's module.
COMMANDS = {
    "demo": "demo",
    "select": "select",
    "apply": "apply",
    "predict": "apply",
    "compare": "compare",
    "inspect": "inspect",
    "methods": "methods",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"featsieve.cli.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except MemoryError:
            click.echo(
                "Error: out of memory. Use fewer rows or columns, or lower --jobs.", err=True
            )
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Stopped. No result was written.", err=True)
            ctx.exit(130)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="featsieve")
def main() -> None:
    """Find the columns that matter, and how well they really predict.

    Try `featsieve demo`, then `featsieve select DATA --target COL`.
    """
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def run() -> None:
    """The command as a process of its own."""
    # The libraries' objects live to the end. Searching them for cycles is a tenth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="featsieve")
