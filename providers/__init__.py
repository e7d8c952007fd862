"""Calls to the models and the web, and the work on pictures, documents and type."""
