"""All that touches IPython: magics, widgets and pictures."""
