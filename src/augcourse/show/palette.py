"""Colours from Okabe and Ito's palette, which is colour-blind safe."""

ORANGE = "#E69F00"
SKY = "#56B4E9"
GREEN = "#009E73"
BLUE = "#0072B2"
VERMILION = "#D55E00"
YELLOW = "#F0E442"
PURPLE = "#CC79A7"

# The colours of a chart's series, in order.
COLOUR_CYCLE = (BLUE, ORANGE, GREEN, VERMILION)
