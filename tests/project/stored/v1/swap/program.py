def build(pe):
    (x,), (y,) = pe.inputs, pe.outputs
    half = x.size // 2

    def step():
        pe.copy(y[0], x[half:])
        pe.copy(y[1], x[:half])

    return step
