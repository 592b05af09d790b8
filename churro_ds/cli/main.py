"""The entry point: finds the commands and turns a user's mistake into a message."""

import importlib
import pkgutil
from typing import Any

import click

from churro_ds.cli import commands
from churro_ds.common.errors import ChurroError, SettingError
from churro_ds.common.garbage import collect_garbage_seldom


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        collect_garbage_seldom()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except SettingError as error:
            raise click.UsageError(str(error)) from error
        except (ChurroError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="churro-ds")
def main() -> None:
    """Turn ground truth for historical text recognition into one dataset."""
