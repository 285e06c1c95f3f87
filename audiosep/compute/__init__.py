"""How work is run: threads, compiled kernels and their SIMD vectors."""
