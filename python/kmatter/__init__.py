"""Block polymers, electrons and crystal texture in reciprocal space (docs/python.md)."""
