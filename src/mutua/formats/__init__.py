"""A file or a foreign object becomes a source. One module per format."""
