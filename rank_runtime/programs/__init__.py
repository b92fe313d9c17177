"""Each kind of variant, turned into buffers and a step."""
