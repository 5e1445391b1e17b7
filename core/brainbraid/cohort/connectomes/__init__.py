"""Matrices as pipelines write them, gathered into one array of edges in one order of regions."""
