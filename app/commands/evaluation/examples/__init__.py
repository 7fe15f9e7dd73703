"""Scripted agents for `eval`. Each stands alone and needs only the standard library, so that it can be copied."""
