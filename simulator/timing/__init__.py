"""The timing model: how long the chip would take over what the simulator has recorded."""
