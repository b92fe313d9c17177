"""How ranks that someone else started find rank 0: through MPI, or through IPPORT."""
