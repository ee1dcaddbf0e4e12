"""The start screen and the four steps."""
