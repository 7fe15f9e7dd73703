"""Evaluates an agent on the user's own actions, with a fault proxy in front of their test provider."""
