"""Inputs, references and their comparison."""
