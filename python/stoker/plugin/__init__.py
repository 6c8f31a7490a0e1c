"""Iterators that hand batches to frameworks."""
