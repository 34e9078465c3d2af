"""C headers. A model passes through inputs, questions, leaves and packing, and is then checked."""
