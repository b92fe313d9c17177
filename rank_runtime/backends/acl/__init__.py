"""The one binding of the vendor's C interface, and the device built on it, for CANN and the simulator."""
