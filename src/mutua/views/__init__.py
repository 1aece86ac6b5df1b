"""Results as text, figures, pages and files."""
