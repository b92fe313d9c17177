"""One PE's life: its program, its loop and its link to rank 0."""
