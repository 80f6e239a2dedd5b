"""The stored formats: the record, the checkpoint and a simulator's truth. See docs/formats.md.

Readers return the present version's types, whatever version was stored.
"""
