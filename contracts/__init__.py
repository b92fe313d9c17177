"""The data that crosses a file, a socket or a package boundary."""
