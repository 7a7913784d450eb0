"""What an accreditor asks of a validation: how strong, for whom, under what conditions, how many more."""
