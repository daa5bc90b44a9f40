"""Decides which findings become alerts. Mutes come first, then the budget, and a summary counts the rest."""
