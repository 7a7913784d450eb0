"""What the forms show, and how what is entered becomes the options of a command."""
