"""One module for each subcommand of `devval`."""
