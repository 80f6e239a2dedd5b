"""What other robots have learned, as a prior. docs/fleets.md gives the rule."""
