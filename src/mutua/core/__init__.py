"""What every kind of source shares: the protocol, the measures, results, errors and the compile policy."""
