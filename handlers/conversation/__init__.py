"""What a message means, and the life of a turn: joining, gathering, drafting and retrying."""
