"""`inkbot doctor`, whose checks the first run uses too. Each returns its finding, or raises SetupError."""
