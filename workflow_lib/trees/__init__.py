"""Decision trees: our one form of them, its router, and all that touches a library's internals."""
