"""The evidstat command. It parses options, calls the library and prints."""
