"""Real files and seeded generators."""
