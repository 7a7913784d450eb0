"""What every layer shares. It imports no other part of evidstat, and needs only numpy to load."""
