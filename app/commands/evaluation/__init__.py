"""Runs a user's agent through the sandbox's faults, and scores what it did apart from what it said."""
