"""The ZeroMQ gather: rank 0 listens, and every worker and supervisor holds a link to it."""
