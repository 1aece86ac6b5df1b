"""Tables: encode each column once, count, and estimate from the counts."""
