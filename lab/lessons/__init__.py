"""What the page and the notebooks run: a lesson's settings, a kernel from a link, and the gallery of mistakes."""
