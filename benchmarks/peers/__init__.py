"""The fastest ways found to do each job without mutua."""
