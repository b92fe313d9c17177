"""What `devval doctor` checks on this machine, and the remedy for each fault."""
