"""What is said to the models, and how their replies are read. No network, no store."""
