"""Files: reading those that users type, declaring those that we store, and replacing one safely."""
