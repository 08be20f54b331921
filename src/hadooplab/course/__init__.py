"""Lesson sources, and the notebooks built from them."""
