"""Text, figures, pages and CSV. They show finished results, and compute no figure of their own."""
