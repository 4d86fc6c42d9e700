"""The colours of every picture. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"
YELLOW = "#f0e442"

INK = "#1c2733"
MUTED = "#5b6876"
WIRE = "#a3aeba"
RULE = "#dde3e9"
PAPER = "#ffffff"

SERIES = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, INK, "#998f00")
"""For things that only need telling apart, such as the lines of a plot."""

MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "star")
"""Seven against eight colours, so that a pair repeats only after 56 series."""

READING = SKY
COMBINING = ORANGE
WRITING = GREEN
WAITING = "#c9c3e0"
IDLE = "#e6eaee"
CHOSEN = YELLOW
GOOD = GREEN
DOUBTFUL = ORANGE
BAD = VERMILION

FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
MONOSPACE = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def series_colour(index: int) -> str:
    return SERIES[index % len(SERIES)]


def tint(colour: str, strength: float = 0.35) -> str:
    """The colour mixed with white, so that dark text can be read on it. A strength of 1 leaves it as it is."""
    return "#" + "".join(f"{round(255 - (255 - channel) * strength):02x}" for channel in bytes.fromhex(colour[1:]))
