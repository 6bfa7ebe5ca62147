"""The databases that the cases read."""
