"""The addresses of the app, and what each shows or does."""
