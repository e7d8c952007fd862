"""What a handler is handed: the app, its visit or job, and the notices that it may raise."""
