"""Figures against a known truth."""
