"""Counts and rows become estimates."""
