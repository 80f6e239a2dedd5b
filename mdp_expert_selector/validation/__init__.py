"""Checking what users give us: parameters, and arrays of numbers."""
