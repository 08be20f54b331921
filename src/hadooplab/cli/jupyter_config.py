"""Jupyter runs this file as its configuration."""

from hadooplab.cli.jupyterlab import configure

configure(globals()["get_config"]())
