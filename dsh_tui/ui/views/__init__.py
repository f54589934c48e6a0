"""The views: each fills the space between the bars, and says what its keys do."""
