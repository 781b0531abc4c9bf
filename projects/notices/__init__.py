"""Telling people and services of runs, by e-mail or webhook."""
