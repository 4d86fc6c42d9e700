"""What can be said of a kernel, from its source and from its trace."""
