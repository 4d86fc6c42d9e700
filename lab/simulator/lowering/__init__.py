"""From a syntax tree to blocks of scalar instructions, with every call inlined."""
