"""What happens in a chat. Each floor imports only from those below it. Start reading at `routes`."""
