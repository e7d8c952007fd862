"""What happens in a chat. `routes` is the table of it all, and `loop` is the heart."""
