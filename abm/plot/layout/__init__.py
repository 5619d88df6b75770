"""What every figure shares: style, colours, text, the grid of panels, legends and the attached data."""
