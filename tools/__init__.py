"""Scripts for those who work on Inkbot. They are not in the wheel."""
