"""What a case report says. Start at `page`."""
