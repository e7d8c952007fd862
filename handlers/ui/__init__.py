"""What people see, and how it gets to Telegram."""
