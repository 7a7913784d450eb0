"""What each command returns: frozen data, which `evidstat.report` shows."""
