"""LRs from replicate measurements: variation within a source, and variation between sources."""
