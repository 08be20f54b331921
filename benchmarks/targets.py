"""Measures the speed targets beside their baselines: uv run python benchmarks/targets.py"""

from importlib import import_module

import click
from figures import HEADING, hardware, own_sandbox

PARTS = ("hadoop", "hive", "pig", "spark", "grading", "verdicts", "largest", "commands")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", default=3, show_default=True, help="Fresh starts on each side.")
def main(parts: tuple[str, ...], rounds: int) -> None:
    print(f"{hardware()}. Medians, with ranges; {rounds} rounds.\n\n{HEADING}", flush=True)
    for part in parts or PARTS:
        with own_sandbox():
            for row in import_module(part).measure(rounds):
                print(row, flush=True)


if __name__ == "__main__":
    main()
