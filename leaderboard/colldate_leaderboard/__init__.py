"""Submits runs to the leaderboard, verifies them and builds its site."""
