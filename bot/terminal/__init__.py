"""The studio at a terminal: its second caller, beside the chat. Start reading at `draw`."""
