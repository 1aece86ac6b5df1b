"""Bayesian networks: plan and price an elimination, run it, or sample where it would not fit."""
