"""Who says what is launched: a description, a task whose launch is worked out, or a pyopencl program."""
