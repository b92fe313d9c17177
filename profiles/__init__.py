"""The built-in SoC profiles."""
