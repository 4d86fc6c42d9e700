"""The notebooks of the course, which `lab handout` copies."""
