"""Rewrites the tables of docs/settings.md from the settings dataclasses: `make docs`."""

from pathlib import Path

import click

from wayfield.cli import main
from wayfield.options import Setting, settings_by_command

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"
MARKER = "<!-- `make docs` writes the rest of this page. -->\n"


def current_page() -> str:
    rows: dict[str, list[str]] = {}
    for command, settings in settings_by_command(click.Context(main)).items():
        for setting in settings:
            rows.setdefault(_row(setting), []).append(f"`{command}`")
    tables: dict[str, str] = {}
    for row, commands in rows.items():
        heading = f"\n## For {', '.join(commands)}\n\n| Setting | Default | Meaning |\n| --- | --- | --- |\n"
        tables[heading] = tables.get(heading, "") + row
    introduction = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return introduction + MARKER + "".join(heading + table for heading, table in tables.items())


def _row(setting: Setting) -> str:
    values = setting.default if isinstance(setting.default, tuple) else [setting.default]
    shown = [str(value).lower() if isinstance(value, bool) else value for value in values if value is not None]
    default = "required" if setting.required else ", ".join(f"`{value}`" for value in shown)
    meaning = str(setting.help).replace("|", r"\|")
    if isinstance(setting.type, click.Choice):
        meaning += f" Choices: {', '.join(f'`{choice}`' for choice in setting.type.choices)}."
    return f"| `{setting.name}` | {default} | {meaning}{' Secret.' if setting.secret else ''} |\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
