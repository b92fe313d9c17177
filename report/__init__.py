"""Profiler files in; terminal, JUnit, HTML and timeline out."""
