"""The questions, each written once for any source."""
