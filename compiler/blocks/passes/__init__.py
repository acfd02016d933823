"""Passes that every block of a plugin shares."""
