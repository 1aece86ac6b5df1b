"""Gaussian mixtures: quadrature, quasi-Monte Carlo, fitting and predictive information."""
