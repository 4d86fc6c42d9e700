"""What the course's notebooks use: the magics of `%load_ext lab`, questions and tables. See docs/notebooks.md."""

from lab.notebook.questions import predict
from lab.notebook.tables import costs, cuda_glossary, listing, table

__all__ = ["costs", "cuda_glossary", "listing", "predict", "table"]
