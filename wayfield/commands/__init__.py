"""One module for each subcommand. `--help` imports them all, so heavy imports go inside a command's body."""
