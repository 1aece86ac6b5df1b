"""Network files, and other libraries' networks."""
