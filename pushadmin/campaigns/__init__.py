"""Campaigns: their content, their schedule and their life."""
