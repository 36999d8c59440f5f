"""Tests for whether a difference between methods is real. Higher scores are better."""
