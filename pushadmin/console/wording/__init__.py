"""Stored codes, in words for people."""
