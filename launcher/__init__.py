"""The command line, planning, and starting and watching ranks."""
