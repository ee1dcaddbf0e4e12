"""Presets, the pipelines built from them, tuning and explanation."""
