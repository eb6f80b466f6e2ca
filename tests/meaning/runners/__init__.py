"""Each module hands a job to one driver. It knows the artifacts and their layouts, and nothing of the source."""
