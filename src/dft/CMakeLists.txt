# Each part of the solver lists its files in its own folder.
