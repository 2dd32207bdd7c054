"""The model client, the masks that keep case data from it, and the form of its replies."""
