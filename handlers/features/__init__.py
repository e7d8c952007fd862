"""One file for each thing that people do. No feature imports another."""
