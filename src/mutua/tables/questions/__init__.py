"""What is built on estimates: all pairs, the forest, selection, effects and flags."""
