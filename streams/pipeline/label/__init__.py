"""Applies what operators have said about routes: their names, and which are forbidden."""
