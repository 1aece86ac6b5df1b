"""Rows become tables of counts."""
