"""From the user's files and options to a `Case`: one of scores, or one of measurements."""
