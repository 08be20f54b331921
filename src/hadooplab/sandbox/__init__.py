"""Downloads, processes, ports and back ends. Engines arrive as plain records."""
