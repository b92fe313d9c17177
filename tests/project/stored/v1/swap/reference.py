def compute_reference(x, pe, attrs):
    return x[pe].reshape(attrs["halves"], -1)[::-1]
