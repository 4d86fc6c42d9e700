"""CUDA: its files, and what stands in for its toolkit."""
