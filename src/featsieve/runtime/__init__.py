"""Threads, compilation, progress and memory limits."""
