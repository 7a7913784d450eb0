"""What a case file calls itself. It stands apart, so that the app can write one and load no model."""

FORMAT, VERSION = "evidstat-case", 1
