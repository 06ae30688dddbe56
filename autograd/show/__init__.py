"""Showing the work: pictures, derivations and marking."""
