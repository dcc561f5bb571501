"""Blocks of code: their colours, their marked lines, and what Copy leaves out."""
