"""Seeded test roads, filmed as ordinary video."""
