"""Every colour of the field, the maps, the charts and the pages, and the shape of an arrow.

The hues are Okabe and Ito's, for colour-blind readers. Pages get all this as CSS variables.
"""

import numpy as np

# Light, so that ink shows on them. Green and pink also differ in lightness, since without red or
# green cones they have nearly one hue.
ACTIONS = ("#7fc4ee", "#f2b84d", "#6bdcb0", "#c688ac", "#f5ee8d", "#5b93c4", "#e58f5c", "#e2e2e2")
# Laws have no action to be coloured by. These tell them apart, and are not the first actions' hues.
# None is near the planner's purple.
LAWS = ("#8fd6d6", "#f4b0a0", "#cfe08a", "#aab8cc", "#dcc9a0", "#f7cfe0", "#7fb88a")
# A continuous output, from its lowest to its highest. Ink shows on all of them.
SHADES = ("#4a8cc9", "#a3cdec", "#f4f3ee", "#f6c67f", "#dd7637")

WHITE = "#ffffff"
PAPER = "#f6f7f8"
GRID = "#d9dde2"
LIGHT_GREY = "#c9ced6"
GREY = "#999999"
DARK_GREY = "#5b6470"
INK = "#282c34"
ALERT = "#b3261e"

BLUE, ORANGE, VERMILION = "#0072b2", "#e69f00", "#d55e00"
SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", VERMILION, INK, "#56b4e9", GREY)  # lines and points
SCALE = "YlGnBu"  # Matplotlib's name for the shades of a heat map

GRASS = "#deebd0"
OUTSIDE = "#f4f6f0"
FENCE = "#7a6854"
TARGET = "#b0cde8"
GATHERING_CIRCLE = "#808e78"
DOG = "#963414"
TRAIL = "#c89678"
OTHER_DOG = "#e9c3ae"  # beside the one that a replay follows
OBSTACLE = "#5f5142"
ROUTE = BLUE
PLANNER = "#7a3fc4"
VEIL = 0.55  # the share of grass in a map that lies on the field, so that the animals stand out

# A page's variables, each for the light theme and the dark.
THEME = {
    "page": (PAPER, "#14171b"),
    "card": (WHITE, "#1e2228"),
    "ink": (INK, "#e8eaed"),
    "faint": (DARK_GREY, "#a2abb7"),
    "line": (GRID, "#383f48"),
    "accent": (BLUE, "#7cbcf0"),
    "alert": (ALERT, "#ff8a80"),
    "grass": (GRASS, "#27362a"),
    "target": (TARGET, "#35597a"),
    "player": (DOG, "#ff9a6b"),
    "obstacle": (OBSTACLE, "#a8957c"),
    "route": (ROUTE, "#7cbcf0"),
    "planner": (PLANNER, "#c9a2ff"),
    "veil": (VEIL, 0.68),
    "collect": (LIGHT_GREY, "#535c69"),
    "drive": (DARK_GREY, "#c2cad6"),
    # The actions' colours are light in both themes, so what is drawn on them does not change.
    "map-ink": (INK, INK),
    "map-white": (WHITE, WHITE),
    "no-action": (LIGHT_GREY, LIGHT_GREY),
}

# The corners of an arrow that points along x, from -1 to 1.
ARROW = ((1, 0), (0.1, 0.5), (0.1, 0.13), (-1, 0.13), (-1, -0.13), (0.1, -0.13), (0.1, -0.5))


def action_colour(action: int) -> str:
    return ACTIONS[action % len(ACTIONS)]


def law_colour(number: int) -> str:
    return LAWS[(number - 1) % len(LAWS)]


def shades(shares: np.ndarray) -> np.ndarray:
    """The red, green and blue bytes for each share of an output's range."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in SHADES]).T
    knots = np.linspace(0, 1, len(SHADES))
    return np.stack([np.interp(shares, knots, x) for x in channels], -1).round().astype(np.uint8)


def _mixed(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(mine + share * (theirs - mine)) for mine, theirs in pairs).hex()


def pale(colour: str) -> str:
    """For where a list's default decides."""
    return _mixed(colour, WHITE, 0.55)


def on_grass(colour: str) -> str:
    return _mixed(colour, GRASS, VEIL)


def arrow_outline(centre: np.ndarray, direction: np.ndarray, half_length: float) -> np.ndarray:
    """The corners of a solid arrow along a unit vector."""
    turn = np.array([direction, (-direction[1], direction[0])])
    return centre + half_length * np.array(ARROW) @ turn


def arrow_glyph(direction: np.ndarray) -> str:
    """The nearest of the eight arrows that text has."""
    return "→↗↑↖←↙↓↘"[round(np.arctan2(direction[1], direction[0]) / (np.pi / 4)) % 8]
