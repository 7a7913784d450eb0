"""The evidstat command. Each module parses options, calls the library and prints."""
