"""Encoded rows: in memory, streamed, or on Dask."""
