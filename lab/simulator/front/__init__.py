"""From OpenCL C text to a typed syntax tree: pcpp expands it, and libclang parses it."""
