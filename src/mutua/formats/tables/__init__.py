"""Delimited text, workbooks and Parquet, and finding a table in them."""
