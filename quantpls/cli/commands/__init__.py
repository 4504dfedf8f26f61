"""One module a command, with its help as the docstring, `add_arguments(parser)` and `execute(options)`."""
