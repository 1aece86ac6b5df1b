"""Frames, series and text become raw columns."""
