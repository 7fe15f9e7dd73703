"""A faulty practice provider, a gateway in front of it, and the demo that they play."""
