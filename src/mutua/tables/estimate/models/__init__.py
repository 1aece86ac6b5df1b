"""Regressions that reduce many columns to a few, which the other estimators can then measure."""
